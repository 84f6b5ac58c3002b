import { sqlMigration } from './sql-migration.js';

/** What observations commonly say, the commonest last. Stored bodies cannot be read without these very bytes. */
export const BODY_DICTIONARY = [
  '{"allocatable":{"cpu":,"ephemeral-storage":"hugepages-2Mi":0,"pods":110},"declaredFeatures":["kubeletVersion":"v1.',
  '"kubernetes.io/arch":"amd64","kubernetes.io/hostname":"","kubernetes.io/os":"linux","node.kubernetes.io/instance-type":"',
  '"reason":"KubeletReady","runtimeVersion":"containerd://","type":"node",',
  '"spans":[{"from":"","resource":"events","state":"Watched","to":"}],"type":"mark",',
  '{"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":',
  '[{"key":"","operator":"In","values":["podAntiAffinity":{"preferredDuring"labelSelector":{"matchLabels":{"topologyKey":"',
  '"spread":[{"maxSkew":1,"whenUnsatisfiable":"tolerations":["node.kubernetes.io/:NoSchedule",:NoExecute"nvidia.com/gpu":',
  '{"auditId":"","code":200,"completedAt":"","receivedAt":"","resource":"pods","subresource":"status","type":"request",',
  '"user":"system:serviceaccount:kube-system:","user":"system:node:","v":1,"verb":"patch"}',
  '"disruption":{"at":"","message":"default-scheduler: preempting to accommodate a higher priority pod","reason":"PreemptionByScheduler",',
  `"message":"0/ nodes are available: Insufficient cpu, Insufficient memory, node(s) didn't match Pod's node affinity/selector, `,
  'node(s) had untolerated taint(s). preemption: No preemption victims found for incoming pod, Preemption is not helpful for scheduling.',
  '","reason":"Unschedulable","status":"False"},"reason":"FailedScheduling","count":"lastAt":"nominated":"manager":"kube-scheduler"},',
  '"groups":[{"name":"","system":"priority":"priorityClass":"StatefulSet","DaemonSet","controller-revision-hash":"',
  '"batch.kubernetes.io/controller-uid":"","batch.kubernetes.io/job-name":"","owners":[{"kind":"Job",',
  '"app.kubernetes.io/instance":"","app.kubernetes.io/name":"","topology.kubernetes.io/region":"","topology.kubernetes.io/zone":"',
  '","firstAt":"","message":"Successfully assigned ","reason":"Scheduled","regarding":{"kind":"Pod","name":"',
  '"},"reporter":"default-scheduler","type":"event","uid":"","v":1}',
  'Z","deletion":{"deadline":"Z","grace":30},"exitCodes":{":0},"finishedAt":"Z"}],"phase":"Succeeded","removed":true,"requests":',
  '{"cluster":"default","created":"20Z","labels":{"app":"","pod-template-hash":""},"name":"","namespace":"","node":"',
  '","nodeSelector":{"","owners":[{"kind":"ReplicaSet","name":"","uid":""}],"phase":"Running","ready":{"at":"',
  'Z"},"requests":{"cpu":0.,"memory":},"rv":"","scheduled":{"at":"Z","status":"True"},"startedAt":"Z","type":"pod","uid":"',
  '","usualTolerations":true,"v":1,"writers":{"phase":{"at":"Z","manager":"kubelet"},"spec":{"at":"Z","manager":"kube-controller-manager"}}}',
].join('');

export const dictionary = sqlMigration(
  'Dictionary1798300000000',
  `
-- From here on a body may be a zlib stream. This is its preset dictionary, for those who read the table without podtrail.
CREATE FUNCTION body_dictionary() RETURNS bytea IMMUTABLE LANGUAGE sql
  AS $$ SELECT decode('${Buffer.from(BODY_DICTIONARY).toString('hex')}', 'hex') $$;
`,
);
