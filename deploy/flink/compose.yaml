# A Flink cluster with a pool of Python workers beside each TaskManager. See docs/flink.md.
# First build the job server's jar, with deploy/flink/cluster.sh install.
x-flink: &flink
  image: flink:1.20.3-java17
  # Beam keeps its Python workers between stages only if Flink's own class loader has loaded it.
  volumes:
    - type: bind
      source: ../../.cache/flink/job-server.jar
      target: /opt/flink/lib/job-server.jar
      read_only: true
      bind: {create_host_path: false}

x-task-manager: &task-manager
  <<: *flink
  command: taskmanager
  depends_on: [jobmanager]
  environment:
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      taskmanager.numberOfTaskSlots: 4
      taskmanager.memory.process.size: 4g
      classloader.resolve-order: parent-first

x-workers: &workers
  image: corpusmill-worker
  build: {context: ../.., dockerfile: deploy/Dockerfile}
  entrypoint: corpusmill-worker-pool
  environment: [AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN, AWS_DEFAULT_REGION, AWS_ENDPOINT_URL]

services:
  jobmanager:
    <<: *flink
    command: jobmanager
    # Whoever reaches this port can run code on the cluster.
    ports: ["127.0.0.1:8081:8081"]
    environment:
      FLINK_PROPERTIES: |
        jobmanager.rpc.address: jobmanager
        classloader.resolve-order: parent-first
        restart-strategy.type: fixed-delay
        restart-strategy.fixed-delay.attempts: 3
  taskmanager-1: *task-manager
  taskmanager-2: *task-manager
  # Beam's workers and their TaskManager call each other on localhost.
  workers-1: {<<: *workers, network_mode: "service:taskmanager-1"}
  workers-2: {<<: *workers, network_mode: "service:taskmanager-2"}
