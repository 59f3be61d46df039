# The Flex Template's launcher: the worker image, with Google's launch program as its entry point.
ARG WORKER_IMAGE=corpusmill-worker
FROM gcr.io/dataflow-templates-base/python311-template-launcher-base AS launcher
FROM ${WORKER_IMAGE}

COPY --from=launcher /opt/google/dataflow/python_template_launcher /opt/google/dataflow/
COPY launch.py /template/launch.py
ARG WORKER_IMAGE
ENV FLEX_TEMPLATE_PYTHON_PY_FILE=/template/launch.py CORPUSMILL_WORKER_IMAGE=${WORKER_IMAGE}
ENTRYPOINT ["/opt/google/dataflow/python_template_launcher"]
