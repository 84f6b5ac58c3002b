import { PodtrailError } from '../../domain/errors.js';
import { KINDS, typeOfResource } from '../../domain/kinds/index.js';
import { resourceName } from '../../domain/kinds/kind.js';
import { isObjectType } from '../../domain/objects/model.js';
import { OBSERVATION_VERSION, type AuditedRequest, type Observation } from '../../domain/observation.js';
import { parseTimestamp } from '../../domain/time.js';
import { slim } from '../kinds/index.js';
import { resourceVersion } from '../slim/metadata.js';
import { defined, fields, flag, integer, items, text, type Raw } from '../slim/values.js';
import {
  changesNodeStatus,
  intendedUid,
  isDryRun,
  patchedNodeFields,
  patchedStatus,
  refusalText,
  refusingBudget,
} from './bodies.js';

const WRITES = new Set(['create', 'update', 'patch', 'delete', 'deletecollection']);
/** The others (exec, attach, proxy and the like) do not write to the object. */
const SUBRESOURCES = new Set([undefined, 'status', 'binding', 'eviction', 'resize', 'ephemeralcontainers']);
const OBJECT_SUBRESOURCES = new Set([undefined, 'status', 'scale']);

/** By resource. */
export const RECORDED = new Map(
  KINDS.flatMap(({ resources, namespaced }) =>
    resources.map((api) => [resourceName(api), { kind: api.kind, namespaced }] as const),
  ),
);

/** A finished write, as its audit entry tells it. */
interface Write {
  event: Raw;
  cluster: string;
  verb: string;
  code: number;
  ref: Raw;
  /** As coverage names it. */
  resource: string;
  subresource?: string;
  user?: string;
}

function lacks(field: string): never {
  throw new PodtrailError('BAD_INPUT', `This audit entry has no valid ${field}. Export the log again, unchanged.`);
}

/** An export that drops the status may still hold the response, which tells as much. */
function codeOf(event: Raw): number {
  const { code, metadata } = fields(event.responseObject);
  const returned = fields(metadata).uid === undefined ? integer(code) : 200;
  return integer(fields(event.responseStatus).code) ?? returned ?? lacks('responseStatus.code');
}

/** A read is not recorded, but the Pods and Events that it returned are versions like any other. */
function versionsRead(event: Raw, cluster: string): Observation[] {
  const response = fields(event.responseObject);
  const kind = /^(Pod|Event)(?:List)?$/.exec(text(response.kind) ?? '')?.[1];
  if (!kind) return [];
  const objects = response.kind === kind ? [response] : items(response.items);
  return objects.flatMap((object) => slim(object, { cluster, kind, apiVersion: text(response.apiVersion) }));
}

function writeOf(event: Raw, cluster: string): Write | undefined {
  const verb = text(event.verb) ?? lacks('verb');
  if (!WRITES.has(verb) || isDryRun(event.requestURI, verb, fields(event.requestObject))) return undefined;
  const ref = fields(event.objectRef);
  const resource = resourceName({ plural: text(ref.resource) ?? '', group: text(ref.apiGroup) ?? '' });
  return {
    event,
    cluster,
    verb,
    code: codeOf(event),
    ref,
    resource: resource === 'bindings' ? 'pods' : resource,
    subresource: resource === 'bindings' ? 'binding' : text(ref.subresource),
    user: text(fields(event.impersonatedUser).username) ?? text(fields(event.user).username),
  };
}

function declaresFeatures({ verb, resource, event }: Write): boolean {
  return (
    resource === 'nodes' && verb === 'patch' && patchedStatus(event.requestObject, 'declaredFeatures') !== undefined
  );
}

function patchedFields({ verb, resource, subresource, event }: Write): string[] | undefined {
  const named = resource === 'nodes' && verb === 'patch' ? patchedNodeFields(event.requestObject) : undefined;
  // Of these fields, a write to the status can change only the labels.
  return !subresource || named?.includes('labels') ? named : undefined;
}

/** Kubelets and problem detectors patch a Node's status all day long, and every Pod changes a quota's. */
function isChurn(write: Write): boolean {
  const { resource, subresource, verb, user = '', event } = write;
  if (resource === 'resourcequotas') return subresource === 'status';
  if (resource !== 'nodes' || subresource !== 'status') return false;
  if (verb !== 'patch') return user.startsWith('system:node:');
  const changes =
    declaresFeatures(write) || patchedFields(write) !== undefined || changesNodeStatus(event.requestObject);
  return user.startsWith('system:') && !changes;
}

function isRecorded({ resource, subresource, code }: Write, object: Raw): boolean {
  if (resource === 'pods' || resource === 'nodes') return SUBRESOURCES.has(subresource);
  if (!isObjectType(typeOfResource(resource)) || !OBJECT_SUBRESOURCES.has(subresource) || code >= 300) return false;
  // A controller's write to a status is of use only for dating a version that has no time of its own.
  const { uid, managedFields } = fields(object.metadata);
  return subresource !== 'status' || (uid !== undefined && managedFields === undefined);
}

/** The write that takes a deleted Pod's last finalizer off removes it, and returns it under the version that it had before. */
function releases({ verb, resource, subresource }: Write, object: Raw): boolean {
  const { deletionGracePeriodSeconds, finalizers } = fields(object.metadata);
  const isUpdate = resource === 'pods' && !subresource && (verb === 'patch' || verb === 'update');
  return isUpdate && deletionGracePeriodSeconds === 0 && items(finalizers).length === 0;
}

/** `object` is what the request returned, if that was the object itself. */
function requestOf(write: Write, object: Raw): AuditedRequest | undefined {
  const { event, cluster, verb, code, ref, resource, subresource } = write;
  if (!isRecorded(write, object)) return undefined;
  const creates = verb === 'create' && !subresource;
  // Neither is about an object that exists; by name alone, it would be pinned on another one.
  if (code === 404 || (creates && code >= 300)) return undefined;

  const body = fields(event.requestObject);
  const metadata = fields(object.metadata);
  const name = text(metadata.name) ?? text(ref.name) ?? text(fields(body.metadata).name);
  // Without bodies, a generated name or a deleted collection's members are not on record.
  if (name === undefined) return undefined;
  const nominated =
    resource === 'pods' && verb === 'patch' ? patchedStatus(event.requestObject, 'nominatedNodeName') : undefined;
  const namespace = text(metadata.namespace) ?? text(ref.namespace);
  const intended = text(ref.uid) ?? intendedUid(body) ?? text(fields(fields(event.responseObject).details).uid);
  return defined<AuditedRequest>({
    v: OBSERVATION_VERSION,
    type: 'request',
    cluster,
    auditId: text(event.auditID) ?? lacks('auditID'),
    verb,
    resource,
    subresource,
    namespace: RECORDED.get(resource)?.namespaced ? (namespace ?? lacks('objectRef.namespace')) : undefined,
    name,
    // The server gives a new object its own uid, whatever the client sent.
    uid: text(metadata.uid) ?? (creates ? undefined : intended),
    // A deleted collection is returned as it was listed, so this request did not write that version.
    rv: verb === 'deletecollection' || releases(write, object) ? undefined : resourceVersion(metadata.resourceVersion),
    user: write.user ?? lacks('user.username'),
    impersonatedBy: text(fields(event.impersonatedUser).username) && text(fields(event.user).username),
    code,
    receivedAt:
      parseTimestamp(event.requestReceivedTimestamp ?? event.stageTimestamp) ?? lacks('requestReceivedTimestamp'),
    completedAt: parseTimestamp(event.stageTimestamp),
    node:
      subresource === 'binding'
        ? text(fields(body.target).name)
        : text(creates && fields(object.spec ?? body.spec).nodeName),
    replicas: object.kind === 'Scale' ? (integer(fields(object.spec).replicas) ?? 0) : undefined,
    nominated: nominated === undefined ? undefined : (text(nominated) ?? ''),
    declaresFeatures: flag(declaresFeatures(write)),
    patched: patchedFields(write),
    message: refusalText(code, fields(event.responseStatus).message ?? fields(event.responseObject).message),
    ...(subresource === 'eviction' &&
      refusingBudget({ ...fields(event.responseObject), ...fields(event.responseStatus) })),
  });
}

function versionsOf({ cluster, verb, resource, subresource, event }: Write, object: Raw): Observation[] {
  const { uid, deletionGracePeriodSeconds, finalizers } = fields(object.metadata);
  if (uid === undefined || subresource === 'scale') return [];
  // A namespace has its own in its spec.
  const lingers = items(finalizers ?? fields(object.spec).finalizers).length > 0;
  return slim(object, {
    cluster,
    kind: RECORDED.get(resource)?.kind,
    apiVersion: text(fields(event.responseObject).apiVersion),
    removed: verb === 'delete' && !integer(deletionGracePeriodSeconds) && !lingers,
    sawCreation: verb === 'create' && !subresource,
  });
}

/** What podtrail keeps of one `audit.k8s.io` Event: the request, and the object that it returned. */
export function auditObservations(event: Raw, cluster: string): Observation[] {
  if ((event.stage ?? 'ResponseComplete') !== 'ResponseComplete') return [];
  if (event.verb === 'get' || event.verb === 'list') return versionsRead(event, cluster);
  const write = writeOf(event, cluster);
  if (!write || isChurn(write)) return [];
  const response = fields(event.responseObject);
  const isObject = write.code < 300 && response.kind !== 'Status';
  const objects = write.verb === 'deletecollection' ? items(response.items).map(fields) : [isObject ? response : {}];
  return objects.flatMap((object) => {
    const request = requestOf(write, object);
    return [...(request ? [request] : []), ...(releases(write, object) ? [] : versionsOf(write, object))];
  });
}
