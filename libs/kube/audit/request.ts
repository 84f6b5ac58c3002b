import { PodtrailError } from '../../domain/errors.js';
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
const KINDS = new Map([
  ['pods', 'Pod'],
  ['nodes', 'Node'],
  ['events', 'Event'],
]);

/** A finished write, as its audit entry tells it. */
interface Write {
  event: Raw;
  cluster: string;
  verb: string;
  code: number;
  ref: Raw;
  /** Undefined outside the core API group. */
  resource?: string;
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
  const resource = ref.apiGroup ? undefined : text(ref.resource);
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

/** Kubelets and problem detectors patch a Node's status all day long. */
function isHeartbeat(write: Write): boolean {
  const { resource, subresource, verb, user = '', event } = write;
  if (resource !== 'nodes' || subresource !== 'status') return false;
  if (verb !== 'patch') return user.startsWith('system:node:');
  const changes =
    declaresFeatures(write) || patchedFields(write) !== undefined || changesNodeStatus(event.requestObject);
  return user.startsWith('system:') && !changes;
}

/** `object` is what the request returned, if that was the object itself. */
function requestOf(write: Write, object: Raw): AuditedRequest | undefined {
  const { event, cluster, verb, code, ref, resource, subresource } = write;
  if ((resource !== 'pods' && resource !== 'nodes') || !SUBRESOURCES.has(subresource)) return undefined;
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
    namespace: resource === 'pods' ? (namespace ?? lacks('objectRef.namespace')) : undefined,
    name,
    // The server gives a new object its own uid, whatever the client sent.
    uid: text(metadata.uid) ?? (creates ? undefined : intended),
    // A deleted collection is returned as it was listed, so this request did not write that version.
    rv: verb === 'deletecollection' ? undefined : resourceVersion(metadata.resourceVersion),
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
    nominated: nominated === undefined ? undefined : (text(nominated) ?? ''),
    declaresFeatures: flag(declaresFeatures(write)),
    patched: patchedFields(write),
    message: refusalText(code, fields(event.responseStatus).message ?? fields(event.responseObject).message),
    ...(subresource === 'eviction' &&
      refusingBudget({ ...fields(event.responseObject), ...fields(event.responseStatus) })),
  });
}

function versionsOf({ cluster, verb, resource = '', subresource, event }: Write, object: Raw): Observation[] {
  const { uid, deletionGracePeriodSeconds, finalizers } = fields(object.metadata);
  if (uid === undefined) return [];
  return slim(object, {
    cluster,
    kind: KINDS.get(resource),
    apiVersion: text(fields(event.responseObject).apiVersion),
    removed: verb === 'delete' && !integer(deletionGracePeriodSeconds) && items(finalizers).length === 0,
    sawCreation: verb === 'create' && !subresource,
  });
}

/** What podtrail keeps of one `audit.k8s.io` Event: the request, and the object that it returned. */
export function auditObservations(event: Raw, cluster: string): Observation[] {
  if ((event.stage ?? 'ResponseComplete') !== 'ResponseComplete') return [];
  if (event.verb === 'get' || event.verb === 'list') return versionsRead(event, cluster);
  const write = writeOf(event, cluster);
  if (!write || isHeartbeat(write)) return [];
  const response = fields(event.responseObject);
  const isObject = write.code < 300 && response.kind !== 'Status';
  const objects = write.verb === 'deletecollection' ? items(response.items).map(fields) : [isObject ? response : {}];
  return objects.flatMap((object) => {
    const request = requestOf(write, object);
    return [...(request ? [request] : []), ...versionsOf(write, object)];
  });
}
