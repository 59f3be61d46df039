"""What the Flex Template's launcher runs. It passes each parameter as --name=value."""

import argparse
import os
import sys

from corpusmill.pipelines.cli import main
from corpusmill.pipelines.runners.options import is_set

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("--config")
parser.add_argument("--overwrite")
parser.add_argument("--sdk_container_image", default=os.environ.get("CORPUSMILL_WORKER_IMAGE"))
own, others = parser.parse_known_args()
words = ["run", *([own.config] if own.config else []), *others]
if is_set(own.overwrite):
    words.append("--overwrite")
if own.sdk_container_image:
    words.append(f"--sdk_container_image={own.sdk_container_image}")
sys.exit(main(words))
