# A Flink cluster with a pool of Python workers beside each TaskManager. See docs/flink.md.
x-task-manager: &task-manager
  image: flink:1.20.3-java17
  command: taskmanager
  depends_on: [jobmanager]
  environment:
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      taskmanager.numberOfTaskSlots: 4
      taskmanager.memory.process.size: 4g

x-workers: &workers
  image: corpusmill-worker
  build: {context: ../.., dockerfile: deploy/Dockerfile}
  command: --worker_pool
  environment: [AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_DEFAULT_REGION, AWS_ENDPOINT_URL]

services:
  jobmanager:
    image: flink:1.20.3-java17
    command: jobmanager
    # Whoever reaches this port can run code on the cluster.
    ports: ["127.0.0.1:8081:8081"]
    environment:
      FLINK_PROPERTIES: |
        jobmanager.rpc.address: jobmanager
        restart-strategy.type: fixed-delay
        restart-strategy.fixed-delay.attempts: 3
  taskmanager-1: *task-manager
  taskmanager-2: *task-manager
  # Beam's workers and their TaskManager call each other on localhost.
  workers-1: {<<: *workers, network_mode: "service:taskmanager-1"}
  workers-2: {<<: *workers, network_mode: "service:taskmanager-2"}
