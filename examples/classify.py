"""Fine-tunes a model on a run's output: python examples/classify.py OUTPUT MODEL"""

import sys

import datasets
import transformers as hf

from corpusmill.transforms import extend_embeddings

folder, name = sys.argv[1:]
data = datasets.load_dataset(folder)
classes = dict(enumerate(data["train"].features["labels"].names))
model = hf.AutoModelForSequenceClassification.from_pretrained(name, id2label=classes)
trainer = hf.Trainer(
    extend_embeddings(model, f"{folder}/tokenizer"),
    hf.TrainingArguments(f"{folder}-model", num_train_epochs=1, save_strategy="no"),
    train_dataset=data["train"],
    processing_class=hf.AutoTokenizer.from_pretrained(f"{folder}/tokenizer"),
)
trainer.train()
scores, labels, _ = trainer.predict(data["validation"])
print(f"accuracy {(scores.argmax(axis=1) == labels).mean():.3f}")
