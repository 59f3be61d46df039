# A Flink cluster whose TaskManagers have the worker image's corpusmill.
# See docs/flink.md.
input:
  paths: s3://corpus/posts/
tokenizer: google-bert/bert-base-german-cased
output:
  path: s3://corpus/dataset
workers: 8
beam:
  runner: FlinkRunner
  flink_master: jobmanager:8081
  flink_job_server_jar: .cache/flink/job-server.jar # From deploy/flink/cluster.sh install.
  environment_type: EXTERNAL
  environment_config: localhost:50000
