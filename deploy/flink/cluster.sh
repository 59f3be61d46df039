#!/usr/bin/env bash
# A JobManager and two TaskManagers on loopback. Needs a JDK 11 or 17, Maven and pip.
#   cluster.sh install | start | stop
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
home=${FLINK_CACHE:-$here/../../.cache/flink}
state=${FLINK_STATE:-$home/cluster}
port=${FLINK_PORT:-8081}
rpc_port=${FLINK_RPC_PORT:-6123}
version=1.20.3

install() {
  mkdir -p "$home"
  if [ ! -d "$home/lib" ]; then
    # Flink's makers publish its jars as a Python package.
    "${PYTHON:-python3}" -m pip install --quiet --no-deps --upgrade --target "$home/package" \
      "apache-flink-libraries==$version"
    mv "$home/package/pyflink/lib" "$home/lib"
    rm -r "$home/package"
  fi
  recipe=$(cat "$here/pom.xml" "$here/BindToLoopback.java" | cksum)
  if [ ! -f "$home/job-server.jar" ] || [ "$(cat "$home/recipe" 2>/dev/null)" != "$recipe" ]; then
    rm -rf "$home/maven"
    mvn --quiet --batch-mode --file "$here/pom.xml" "-Dtarget=$home/maven" package >&2
    # Flink brings the bytecode editor.
    java -cp "$home/maven/job-server.jar:$home/lib/*" "$here/BindToLoopback.java" "$home/maven/changed"
    jar --update --file "$home/maven/job-server.jar" -C "$home/maven/changed" org
    mv "$home/maven/job-server.jar" "$home/job-server.jar"
    echo "$recipe" >"$home/recipe"
  fi
}

launch() {
  local name=$1 class=$2 opens=()
  shift 2
  for package in lang net io nio util util.concurrent util.concurrent.atomic time; do
    opens+=("--add-opens=java.base/java.$package=ALL-UNNAMED")
  done
  java -Xmx1g "${opens[@]}" -Dlog4j2.level=INFO -cp "$home/lib/*:$home/job-server.jar" \
    "org.apache.flink.runtime.$class" --configDir "$state" "$@" \
    >"$state/$name.log" 2>&1 </dev/null &
  echo $! >"$state/$name.pid"
}

start() {
  install
  mkdir -p "$state"
  cat >"$state/config.yaml" <<YAML
rest.address: 127.0.0.1
rest.bind-address: 127.0.0.1
rest.port: $port
jobmanager.rpc.address: 127.0.0.1
jobmanager.rpc.port: $rpc_port
jobmanager.bind-host: 127.0.0.1
taskmanager.host: 127.0.0.1
taskmanager.bind-host: 127.0.0.1
taskmanager.numberOfTaskSlots: ${FLINK_SLOTS:-1}
taskmanager.cpu.cores: 1
taskmanager.memory.task.heap.size: 800m
taskmanager.memory.task.off-heap.size: 0m
taskmanager.memory.managed.size: 256m
taskmanager.memory.network.min: 256m
taskmanager.memory.network.max: 256m
taskmanager.memory.framework.heap.size: 128m
taskmanager.memory.framework.off-heap.size: 128m
taskmanager.memory.jvm-metaspace.size: 256m
taskmanager.memory.jvm-overhead.min: 192m
taskmanager.memory.jvm-overhead.max: 192m
heartbeat.interval: 2s
# Beam keeps its Python workers between stages only if Flink's own class loader has loaded it.
classloader.resolve-order: parent-first
restart-strategy.type: fixed-delay
restart-strategy.fixed-delay.attempts: 3
io.tmp.dirs: $state/tmp
YAML
  mkdir -p "$state/tmp"
  launch jobmanager entrypoint.StandaloneSessionClusterEntrypoint
  for number in 1 2; do
    launch "taskmanager-$number" taskexecutor.TaskManagerRunner \
      -D "taskmanager.resource-id=taskmanager-$number"
  done
  for _ in $(seq 120); do
    if curl --silent "http://127.0.0.1:$port/overview" | grep --quiet '"taskmanagers":2'; then
      echo "--runner FlinkRunner --flink_master 127.0.0.1:$port --flink_job_server_jar $home/job-server.jar"
      return
    fi
    sleep 1
  done
  stop
  echo "Flink did not start. Its logs are in $state." >&2
  exit 1
}

stop() {
  for file in "$state"/*.pid; do
    [ -f "$file" ] || continue
    pid=$(cat "$file")
    # After a reboot the number can belong to another program.
    if ps -ww -p "$pid" -o args= | grep --quiet --fixed-strings "$state"; then kill "$pid"; fi
    rm "$file"
  done
}

case "${1:-}" in
  install | start | stop) "$1" ;;
  *) echo "usage: $0 install | start | stop" >&2 && exit 2 ;;
esac
