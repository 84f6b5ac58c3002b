import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { imported, zip } from './packing.js';
import { pod, pretty } from './wire.js';

const bytes = (text: string): Buffer => Buffer.from(text, 'latin1');
const TEMPLATE = 'apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n';
const CHART = 'apiVersion: v2\nname: web\nversion: 1.0.0\n';

it.each<[RegExp, string | Buffer]>([
  [/etcd snapshot.*etcdutl/, bytes(`${'\0'.repeat(16)}\xed\xda\x0c\xed`)],
  [/etcd snapshot/, gzipSync(bytes(`${'\0'.repeat(16)}\xed\xda\x0c\xed`))],
  [/xz -dc FILE \| podtrail import -/, bytes('\xfd7zXZ\0\0')],
  [/zstd -dc/, bytes('\x28\xb5\x2f\xfd\0')],
  [/bzip2 -dc/, 'BZh91AY&SY'],
  [/7z x/, bytes('7z\xbc\xaf\x27\x1c')],
  [/PDF.*kubectl get/, '%PDF-1.7\n'],
  [/an image/, bytes('\x89PNG\r\n')],
  [/iconv -f UTF-16LE/, Buffer.from(pretty(pod('a')), 'utf16le')],
  [/kubectl get pods prints.*-o json/, '$ kubectl get pods\r\nNAME   READY   STATUS\r\nweb    0/1     Pending\r\n'],
  [/kubectl get nodes prints/, 'NAME   STATUS   ROLES   AGE\nn      Ready    <none>  1d\n'],
  [
    /scheduler's log/,
    'I0301 10:00:00.000000       1 schedule_one.go:314] "Successfully bound pod to node" pod="a/b"\n',
  ],
  [/scheduler's log/, '{"ts":1.7e12,"caller":"scheduler/schedule_one.go:314","msg":"Attempting to schedule pod"}\n'],
  [/log of a Kubernetes component/, 'I0301 10:00:00.000000     812 kubelet.go:2421] "SyncLoop ADD"\n'],
  [/error from kubectl/, 'error: You must be logged in to the server (Unauthorized)\n'],
  [/Import the folder that it names/, 'Cluster info dumped to out\n'],
  [/kubeconfig/, 'apiVersion: v1\ncontexts: []\nkind: Config\n'],
  [/CSV/, 'namespace,name,status\nshop,web,Pending\n'],
  [/CSV/, '"Time";"Pod name"\n"10:00";"web"\n'],
  [/web page/, '<!DOCTYPE html>\n<html>'],
  [/Helm chart.*helm template/, CHART],
  [/template of a Helm chart/, TEMPLATE],
  [/^This is a Helm chart/, zip({ 'web/Chart.yaml': CHART, 'web/templates/pod.yaml': TEMPLATE })],
  [/spreadsheet/, zip({ '[Content_Types].xml': '<?xml?>' })],
  [/2 files, and no Kubernetes .* b\.pdf is a PDF/, zip({ a: 'Hello', 'b.pdf': '%PDF-1.7' })],
  [/a\.yaml is a manifest.*podtrail fit/, zip({ 'a.yaml': 'apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n' })],
  [/password.*unzip/, zip({ a: pretty(pod('a')) }, { flags: 1 })],
  [/zip archive is damaged or cut short/, zip({ a: pretty(pod('a')) }).subarray(0, 100)],
  [/^This is not a watch stream/, 'Well, it broke\nAgain, at ten\n'],
])('is refused as %s', async (words, input) => {
  await expect(imported(input)).rejects.toMatchObject({ code: 'BAD_INPUT', message: expect.stringMatching(words) });
});

it('does not refuse a dump for what its objects quote', async () => {
  const annotations = { note: `${TEMPLATE}kind: Config\ncontexts:\n` };
  expect((await imported(stringify(pod('a', { metadata: { annotations } })))).names).toBe('a');
});
