#!/usr/bin/env bash
# Runs a command beside a throwaway SLURM cluster of one node: .ci/slurm.sh COMMAND [ARGUMENT...]
# Needs root. The cluster has no authentication, so it gets a network of its own, and its daemons
# end with the process namespace.
set -euo pipefail
if [[ $$ != 1 ]]; then
  exec unshare --net --uts --pid --fork --kill-child --mount-proc "$0" "$@"
fi

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # getaddrinfo does not count 127.0.0.1 as a configured address
mount -t tmpfs tmpfs /etc/slurm   # the default place, as Snakemake's jobs lose SLURM_CONF
cat >/etc/slurm/slurm.conf <<END
ClusterName=ci
SlurmctldHost=localhost
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation=/etc/slurm/state
SlurmdSpoolDir=/etc/slurm/spool
SlurmctldPidFile=/etc/slurm/controller.pid
SlurmdPidFile=/etc/slurm/node.pid
SlurmctldLogFile=/etc/slurm/controller.log
SlurmdLogFile=/etc/slurm/node.log
NodeName=localhost CPUs=2 RealMemory=16000
PartitionName=ci Nodes=ALL Default=YES
END
mkdir /etc/slurm/{state,spool}
slurmctld
slurmd
if ! timeout 60 srun true; then
  tail /etc/slurm/*.log >&2
  exit 1
fi
"$@"
