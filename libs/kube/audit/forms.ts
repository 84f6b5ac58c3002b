import { parseJson } from '../../domain/text.js';
import { fields, integer, isRaw, text, type Raw } from '../slim/values.js';

// The forms in which managed clusters export their audit logs.

/** The HTTP code behind each gRPC code that GKE logs. */
const HTTP_CODES = [200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401];
const MAX_PATH_BYTES = 1000;
const GKE_DRY_RUN = 'command.gke.io/dryRun';

const object = (value: unknown): unknown => (typeof value === 'string' ? parseJson(value) : value);

/** GKE reshapes an entry into a Cloud Logging `LogEntry`. */
function fromGke(entry: Raw, payload: Raw): Raw {
  const method = text(payload.methodName) ?? '';
  const operation = fields(entry.operation);
  // The same log holds GKE's own operations, and the first halves of long requests.
  if (payload.serviceName !== 'k8s.io' && !method.startsWith('io.k8s.')) return { stage: 'Other' };
  if (operation.first === true && operation.last !== true) return { stage: 'ResponseStarted' };

  const [group, , ...path] = (text(payload.resourceName, MAX_PATH_BYTES) ?? '').split('/');
  const namespace = path[0] === 'namespaces' && path.length > 2 ? path.splice(0, 2)[1] : undefined;
  const [resource, name, subresource] = path;
  const verb = method.slice(method.lastIndexOf('.') + 1);
  const status = fields(payload.status);
  const response = fields(payload.response);
  const failure = integer(status.code);
  const code = failure ? (HTTP_CODES[failure] ?? 500) : verb === 'create' ? 201 : 200;
  return {
    auditID: operation.id ?? entry.insertId,
    verb,
    requestURI: GKE_DRY_RUN in fields(entry.labels) ? '?dryRun=All' : undefined,
    user: { username: fields(payload.authenticationInfo).principalEmail },
    objectRef: { apiGroup: group === 'core' ? undefined : group, resource, namespace, name, subresource },
    responseStatus: response.kind === 'Status' && response.code ? response : { code, message: status.message },
    requestObject: payload.request,
    responseObject: payload.response,
    requestReceivedTimestamp: entry.timestamp,
  };
}

/** A row that a log sink wrote to BigQuery. Its bodies are JSON strings, and `bq` prints every value as text. */
function fromBigQuery(row: Raw, payload: Raw): Raw {
  const { id, first, last } = fields(row.operation);
  const isDryRun = fields(row.labels).command_gke_io_dryrun;
  const entry = {
    insertId: row.insertId,
    operation: { id, first: object(first), last: object(last) },
    labels: isDryRun ? { [GKE_DRY_RUN]: isDryRun } : {},
    timestamp: text(row.timestamp)?.replace(/^(\S+) ([\d:.]+)(?: UTC)?$/, '$1T$2Z'),
  };
  return fromGke(entry, { ...payload, request: object(payload.requestJson), response: object(payload.responseJson) });
}

/** A row of the table `AKSAudit` or `AKSAuditAdmin`. Depending on the export, its objects come as JSON strings. */
function fromAksRow(row: Raw): Raw {
  return {
    auditID: row.AuditId,
    stage: row.Stage,
    verb: row.Verb,
    requestURI: row.RequestUri,
    user: object(row.User),
    impersonatedUser: object(row.ImpersonatedUser),
    objectRef: object(row.ObjectRef),
    responseStatus: object(row.ResponseStatus),
    requestObject: object(row.RequestObject),
    responseObject: object(row.ResponseObject),
    requestReceivedTimestamp: row.RequestReceivedTime ?? row.TimeGenerated,
    stageTimestamp: row.StageReceivedTime,
  };
}

/** The record as an `audit.k8s.io` Event, if it is an audit entry of any form. */
export function auditEventOf(record: Raw): Raw | undefined {
  if ('auditID' in record || 'requestReceivedTimestamp' in record) return record;
  if (record.kind === 'Event' && text(record.apiVersion)?.startsWith('audit.k8s.io/')) return record;
  if (isRaw(record.protoPayload)) return fromGke(record, record.protoPayload);
  if (isRaw(record.protopayload_auditlog)) return fromBigQuery(record, record.protopayload_auditlog);
  return 'AuditId' in record ? fromAksRow(record) : undefined;
}
