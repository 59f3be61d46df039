# The worker image for Flink and Dataflow. From the project's root:
#   docker build --file deploy/Dockerfile --tag corpusmill-worker .
FROM apache/beam_python3.11_sdk:2.79.0

COPY pyproject.toml setup.py README.md constraints.txt /opt/corpusmill/
COPY configs /opt/corpusmill/configs
COPY examples /opt/corpusmill/examples
COPY pipelines /opt/corpusmill/pipelines
COPY transforms /opt/corpusmill/transforms
RUN pip install --no-cache-dir --constraint /opt/corpusmill/constraints.txt \
    "/opt/corpusmill[aws,gcp,sentencepiece,spacy,web]"

# Beam starts a process for each core or slot, so each keeps to one thread. It would also give
# each a virtual environment of its own, which is of no use here.
ENV POLARS_MAX_THREADS=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 TOKENIZERS_PARALLELISM=false \
    RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1
