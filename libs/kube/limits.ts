const KIB = 1024;
const MIB = 1024 * KIB;

/** One record of a file: a line, a list item or a YAML document. etcd stores at most 1.5 MiB an object. */
export const MAX_RECORD_BYTES = 16 * MIB;
/** Levels of objects and arrays in a JSON record: the API server's own limit. A Pod has about 15. */
export const MAX_JSON_NESTING = 10_000;
/** Objects and arrays in a JSON record. Each costs far more memory than the two bytes that it takes to write one. */
export const MAX_JSON_CONTAINERS = 1_000_000;
/** Levels in a YAML record, whose parser recurses. */
export const MAX_YAML_NESTING = 200;
/** List items that say nothing of their kind, and so wait for a `kind` that follows them. */
export const MAX_UNTYPED_BYTES = 8 * MIB;
/** How far gzip may expand, once past the allowance. Audit logs reach about 50 times. */
export const MAX_GZIP_RATIO = 500;
export const GZIP_ALLOWANCE_BYTES = 64 * MIB;
/** Envelopes around a record, such as base64 of gzip in a Firehose record. */
export const MAX_WRAPPINGS = 8;
/** Files, folders and links in an archive or a folder, at any depth. A large must-gather has about 30,000. */
export const MAX_MEMBERS = 200_000;
/** Archives inside one another. A folder counts as one. */
export const MAX_ARCHIVE_DEPTH = 4;
/** A zip that is not a file of its own. Its index is at its end, so all of it has to be held. */
export const MAX_HELD_ZIP_BYTES = 256 * MIB;
/** Levels of a log store's record around what is Kubernetes' own. OpenTelemetry has about ten. */
export const MAX_WRAPPER_DEPTH = 32;
/** All that the packed strings of one record hold. */
export const MAX_UNWRAPPED_BYTES = 64 * MIB;
/** A `kubectl describe`, or a table of Events, which is held whole. */
export const MAX_PRINTED_BYTES = 64 * MIB;
/** Uses of YAML aliases in a record. kubectl writes none. */
export const MAX_YAML_ALIASES = 100;
/** Words, marks and spaces in one YAML record, each of which costs the parser a node. A Pod has a few thousand. */
export const MAX_YAML_TOKENS = 500_000;
/** Unreadable records in a row before the first readable one. Past this, the file is taken for something else. */
export const MAX_LEADING_PROBLEMS = 1000;
/** Unreadable records in one file or delivery. Past this, the rest is not read. */
export const MAX_PROBLEMS = 100_000;

// What an observation keeps of each value, in bytes of JSON. Together they stay under 200 KiB.

/** A name, a uid, a reason or a label's key. Kubernetes allows 317 at most. */
export const MAX_NAME_BYTES = 320;
/** A label's or an annotation's value, a toleration or a taint. */
export const MAX_VALUE_BYTES = KIB;
export const MAX_MESSAGE_BYTES = 16 * KIB;
export { MAX_LABELS_BYTES } from '../domain/policy/label-test.js';
/** A queue's quotas, or its use of them: several hundred pairs of a flavor and a resource. */
export const MAX_QUOTAS_BYTES = 64 * KIB;
/** Any other list or map. */
export const MAX_COLLECTION_BYTES = 6 * KIB;
/** Affinity, or spread constraints. */
export const MAX_RULES_BYTES = 24 * KIB;
export const MAX_RULES_NESTING = 12;

/** Live objects whose digests a change filter remembers. One that is forgotten costs a repeated version at worst. */
export const MAX_REMEMBERED_OBJECTS = 500_000;
