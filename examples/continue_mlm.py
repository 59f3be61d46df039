"""Continue masked-language training on an output folder. Needs the torch extra.

python examples/continue_mlm.py out/demo --steps 100
"""

import argparse
import tempfile

import datasets
import transformers

from corpusmill.transforms import extend_embeddings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="an output with a validation split")
    parser.add_argument("--model", default="google-bert/bert-base-german-cased")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument(
        "--held-out", type=int, default=500, help="rows on which to measure the loss"
    )
    parser.add_argument("--new-rows", choices=["pieces", "transformers"], default="pieces")
    parser.add_argument("--save", help="a folder for the trained model")
    args = parser.parse_args()

    transformers.set_seed(0)
    data = datasets.load_dataset(args.folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(f"{args.folder}/tokenizer")
    model = transformers.AutoModelForMaskedLM.from_pretrained(args.model)
    if args.new_rows == "pieces":
        extend_embeddings(model, f"{args.folder}/tokenizer")
    else:
        model.resize_token_embeddings(len(tokenizer))
    held_out = data["validation"].shuffle(seed=0).take(min(args.held_out, len(data["validation"])))

    with tempfile.TemporaryDirectory() as scratch:
        trainer = transformers.Trainer(
            model,
            transformers.TrainingArguments(
                scratch,
                max_steps=args.steps,
                per_device_train_batch_size=args.batch_size,
                save_strategy="no",
            ),
            data_collator=transformers.DataCollatorForLanguageModeling(tokenizer),
            train_dataset=data["train"],
            processing_class=tokenizer,
        )

        def loss() -> float:
            transformers.set_seed(1)  # The same tokens are masked each time.
            return trainer.evaluate(held_out)["eval_loss"]

        before = loss()
        trainer.train()
        print(f"held-out loss: {before:.3f} before, {loss():.3f} after {args.steps} steps")
        if args.save:
            trainer.save_model(args.save)


if __name__ == "__main__":
    main()
