import { PodtrailError } from '../../domain/errors.js';
import { LOG_START } from './container-logs.js';

// What people have in hand that podtrail cannot use, each by its name and with the way to a file that it can.

const DUMP = 'kubectl get pods,nodes,events -A -o json > dump.json';
export const SAVE_A_DUMP = `Save the objects with: ${DUMP}`;
const NO_RECORD = 'which says what to create and not what happened';
export const HELM_CHART = `a Helm chart, ${NO_RECORD}. To ask whether it would fit, run: helm template CHART | podtrail fit -. For what happened: ${DUMP}`;
export const MANIFEST = `a manifest, ${NO_RECORD}. To ask whether it would fit, run: podtrail fit FILE. For what happened: ${DUMP}`;

type Forms = readonly (readonly [RegExp, string])[];

const piped = (format: string, command: string): string =>
  `compressed with ${format}. Unpack it on the way in: ${command} FILE | podtrail import -`;
const extracted = (archive: string, command: string): string =>
  `${archive}. Unpack it and import the folder: ${command}`;

/* eslint-disable no-control-regex -- magic numbers, matched against bytes read as Latin-1 */
const PACKED: Forms = [
  [/^\xfd7zXZ\0/, piped('xz', 'xz -dc')],
  [/^\x28\xb5\x2f\xfd/, piped('zstd', 'zstd -dc')],
  [/^BZh[1-9](?:1AY&SY|\x17rE8P)/, piped('bzip2', 'bzip2 -dc')],
  [/^\x04\x22\x4d\x18/, piped('lz4', 'lz4 -dc')],
  [/^7z\xbc\xaf\x27\x1c/, extracted('a 7z archive', '7z x -oFOLDER FILE')],
  [/^Rar!\x1a\x07/, extracted('a RAR archive', 'unrar x FILE FOLDER/')],
];

const BINARY: Forms = [
  ...PACKED,
  [
    /^[^]{16}\xed\xda\x0c\xed/,
    `an etcd snapshot. Restore it with etcdutl snapshot restore, start an API server on that, and run: ${DUMP}`,
  ],
  [/^k8s\0/, `Kubernetes' protobuf, as etcd stores it. ${SAVE_A_DUMP}`],
  [/^SQLite format 3\0/, `an SQLite database. ${SAVE_A_DUMP}`],
  [/^PAR1/, `a Parquet file. Export its rows as JSON: duckdb -c "COPY (FROM 'FILE') TO 'rows.json'"`],
  [/^%PDF-/, `a PDF document. ${SAVE_A_DUMP}`],
  [/^(?:\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF[^]{4}WEBP)/, `an image. ${SAVE_A_DUMP}`],
  [/^(?:\xd0\xcf\x11\xe0|\{\\rtf)/, `a word processor's or a spreadsheet's document. ${SAVE_A_DUMP}`],
  [
    /^(?:[\t-~]\0){8}/,
    'UTF-16 without a byte-order mark. Convert it: iconv -f UTF-16LE -t UTF-8 FILE | podtrail import -',
  ],
  [
    /^(?:\0[\t-~]){8}/,
    'UTF-16 without a byte-order mark. Convert it: iconv -f UTF-16BE -t UTF-8 FILE | podtrail import -',
  ],
];
/* eslint-enable no-control-regex */

const TABLE = /^\s*\{\s*"kind": ?"Table",\s*"apiVersion": ?"meta\.k8s\.io/;
const HELM_TEMPLATE = /^[ \t]*(?:(?:- )?[\w./-]+: +)?"?\{\{-? *(?:\.Values|\.Release|include |template |toYaml )/m;

const ONLY_WHY = 'It has no uids and no exact times, so it cannot be stored, but podtrail why POD -f FILE reads it.';
export const DESCRIBED_POD = `the output of kubectl describe pod. ${ONLY_WHY} ${SAVE_A_DUMP}`;
export const DESCRIBED_OTHER = `the output of kubectl describe, and not of a Pod. ${SAVE_A_DUMP}`;
export const EVENTS_TABLE = `the table that kubectl get events prints. ${ONLY_WHY} ${SAVE_A_DUMP}`;

/** Tried in order, on text in which nothing was recognised. */
const TEXTS: Forms = [
  [/^Cluster info dumped to /m, 'only what kubectl cluster-info dump printed. Import the folder that it names.'],
  [/^(?=Name: )(?=[^]*^Node: )/m, DESCRIBED_POD],
  [/^Name: .*\n(?:.*\n){0,5}Labels: /m, DESCRIBED_OTHER],
  [/^(?:NAMESPACE +)?LAST ?SEEN +[A-Z]/m, EVENTS_TABLE],
  [/^(?:NAMESPACE +)?NAME +READY +STATUS\b/m, `the table that kubectl get pods prints. ${SAVE_A_DUMP}`],
  [/^NAME +STATUS +ROLES\b/m, `the table that kubectl get nodes prints. ${SAVE_A_DUMP}`],
  [/^(?:NAMESPACE +)?NAME +(?:CPU\(cores\))/m, `the table that kubectl top prints. ${SAVE_A_DUMP}`],
  [/^(?:NAMESPACE +)?NAME +[A-Z][A-Z-]+\b/m, `a table that kubectl prints. ${SAVE_A_DUMP}`],
  [
    /\b(?:schedule_one|scheduler|scheduling_queue)\.go:\d|Successfully bound pod to node|Unable to schedule pod/,
    `the scheduler's log, which lacks the Pods and nodes that it speaks of. ${SAVE_A_DUMP}`,
  ],
  [
    /^(?:error: |Error from server|Unable to connect|The connection to the server)/m,
    `an error from kubectl. Once that is put right, run: ${DUMP}`,
  ],
  [/(?:^| )[IWEF]\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ \S+\.go:\d/m, `the log of a Kubernetes component. ${SAVE_A_DUMP}`],
  [/^(?=apiVersion: v[12]$)(?=[^]*^version: )(?![^]*^kind: )/m, HELM_CHART],
  [/^# (?:HELP|TYPE) [\w:]+ /m, `Prometheus metrics. ${SAVE_A_DUMP}`],
  [/^\s*<(?:!doctype html|html)/i, `a web page. If it shows a file, download the raw file. ${SAVE_A_DUMP}`],
  [
    /^(?:sep=.\n)?"?[\w@][^\n,;\t{]{0,80}([,;\t])[^\s{][^\n{]*\n[^\n]*\1/,
    `a CSV file. If it came from a log store, export the same query as JSON. Otherwise run: ${DUMP}`,
  ],
];

/** The patterns look ahead, so they are given little to look at. */
const LOOKED_AT = 8192;

const nameIn = (forms: Forms, head: string): string | undefined =>
  forms.find(([form]) => form.test(head.slice(0, LOOKED_AT)))?.[1];

export const refusal = (what: string): PodtrailError => new PodtrailError('BAD_INPUT', `This is ${what}`);

/** Fields that only an API server writes. A manifest has none, and its discovery lists hold no objects. */
export const SERVER_MADE =
  /\b(?:uid|resourceVersion|auditID)"?: ?\S|\bcreationTimestamp"?: ?["']?\d|\bkind"?: ?"?(?!API)[A-Z]\w+List\b/;

/** kubectl's list, whose own kind comes last. */
export const KUBECTL_LIST = /^\W*apiVersion\W+v1\W+items\b/;

export const isUnopenable = (head: Buffer): boolean => !!nameIn(PACKED, head.toString('latin1', 0, LOOKED_AT));

/** What a file is, if its beginning shows that there is no use in reading it. Some would pass for Kubernetes objects. */
export function nameAtSight(head: Buffer, text: string): string | undefined {
  const binary = nameIn(BINARY, head.toString('latin1', 0, LOOKED_AT));
  if (binary) return binary;
  if (TABLE.test(text)) return `a table of printed columns. ${SAVE_A_DUMP}`;
  if (SERVER_MADE.test(text) || KUBECTL_LIST.test(text)) return undefined;
  if (text.startsWith(LOG_START))
    return "a container's log from kubectl cluster-info dump. Import the dump's whole folder.";
  if (/^kind: Config$/m.test(text) && /^contexts:/m.test(text))
    return `a kubeconfig. To record its cluster, set KUBECONFIG to it and run podtrail serve. ${SAVE_A_DUMP}`;
  return HELM_TEMPLATE.test(text.slice(0, LOOKED_AT)) ? `a template of ${HELM_CHART}` : undefined;
}

/** What a text is, once it has proved to be of no known form. */
export const nameOfText = (text: string): string | undefined => nameIn(TEXTS, text);
