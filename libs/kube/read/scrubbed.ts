import { LRUCache } from 'lru-cache';
import { derivedId } from '../../domain/ids.js';
import { isVersion, kindOf, kindRegarded, type Version } from '../../domain/kinds/index.js';
import type { AuditedRequest, EventVersion, Observation } from '../../domain/observation.js';
import { RECORDED } from '../audit/request.js';
import { defined } from '../slim/values.js';

const STAND_IN = 'scrubbed-';
/** A uid that many objects share keeps turning up, so only the recent ones need to be known. */
const REMEMBERED_UIDS = 20_000;

/** What people and their tools write in place of a uid. With other digits in it, it may be one object's own pseudonym. */
const PLACEHOLDER = new RegExp(
  [
    /^(?:0|[-0x*#?._…█•]{3,}|0{8}-0{4}-40{3}-[08]0{3}-0{12})$/,
    /^\$?[<[{(]\D*[>\]})]$/,
    /^\D*(?:redact|hidden|removed|scrub|masked|omitted|censor|saniti[sz]|anonym|obfuscat|placeholder)\D*$/,
  ]
    .map((form) => form.source)
    .join('|'),
  'i',
);

interface Named {
  kind: string;
  namespace?: string;
  name: string;
}

export const isStandIn = (uid: string | undefined): boolean => !!uid?.startsWith(STAND_IN);

export const standIn = (...parts: (string | undefined)[]): string =>
  STAND_IN + derivedId(...parts.map((part) => part ?? ''));

/** An owner reference has no namespace, and an Event gives one even to a Node. */
const namespaceOf = ({ kind, namespace }: Named): string | undefined =>
  kindRegarded(kind)?.namespaced === false ? undefined : namespace;

/** These come back under the same name, and it matters which one is meant. A reference to one goes by name and time. */
const isReborn = (kind: string): boolean => kind === 'Pod' || kind === 'Node';

function kubernetesKindOf(version: Version): string {
  const kind = kindOf(version);
  return (kind.resourceOf?.(version) ?? kind.resources[0]).kind;
}

/**
 * Keeps apart the objects of a file whose uids were all replaced by one value. Each gets a stand-in that is made of its
 * name. A value that looks like a real uid stays with the first object that has it, since that one has already been
 * passed on. Share it among the files of an import.
 */
export class ScrubbedUids {
  /** The one object that keeps each uid, by kind. */
  private readonly holders = new LRUCache<string, string>({ maxSize: REMEMBERED_UIDS, sizeCalculation: () => 1 });
  private readonly shared = new LRUCache<string, true>({ maxSize: REMEMBERED_UIDS, sizeCalculation: () => 1 });

  apart(observation: Observation): Observation {
    if (observation.type === 'event') return this.event(observation);
    if (observation.type === 'request') return this.request(observation);
    return isVersion(observation) ? this.version(observation) : observation;
  }

  private isScrubbed(uid: string | undefined): boolean {
    return uid !== undefined && (this.shared.has(uid) || PLACEHOLDER.test(uid));
  }

  private isOwn(uid: string, object: Named): boolean {
    const [key, name] = [`${object.kind} ${uid}`, `${namespaceOf(object) ?? ''}/${object.name}`];
    const holder = this.holders.get(key);
    if (holder === name) return true;
    if (holder !== undefined) this.shared.set(uid, true);
    if (this.isScrubbed(uid)) return false;
    this.holders.set(key, name);
    return true;
  }

  /** The uid by which to refer to an object. */
  private reference(uid: string | undefined, object: Named): string | undefined {
    if (uid === undefined || this.isOwn(uid, object)) return uid;
    return isReborn(object.kind) ? undefined : standIn(object.kind, namespaceOf(object), object.name);
  }

  private version(version: Version): Version {
    const { uid, name, created } = version;
    const [kind, namespace] = [kubernetesKindOf(version), 'namespace' in version ? version.namespace : undefined];
    const owners = 'owners' in version ? version.owners : undefined;
    // Nothing owns itself.
    if (owners?.some((owner) => owner.uid === uid)) this.shared.set(uid, true);
    if (this.isOwn(uid, { kind, namespace, name }) && !this.isScrubbed(uid)) return version;

    const own = this.reference(uid, { kind, namespace, name }) ?? standIn(kind, namespace, name, created);
    const apart = owners?.map((owner) =>
      defined({ ...owner, uid: this.reference(owner.uid, { ...owner, namespace }) }),
    );
    const changed = { ...version, uid: own, ...(apart && { owners: apart }) } as Version;
    if (changed.type === 'volume' && changed.claimRef) {
      const claim = { ...changed.claimRef, kind: 'PersistentVolumeClaim' };
      changed.claimRef = defined({ ...changed.claimRef, uid: this.reference(claim.uid, claim) });
    }
    if (changed.type === 'group' && changed.claims) {
      const claims = [
        ...changed.claims.filter((each) => !this.isScrubbed(each)),
        ...(apart ?? []).map((each) => each.uid),
      ];
      changed.claims = [...new Set(claims.filter((each) => each !== undefined))].sort();
    }
    if (changed.type === 'group' && this.isScrubbed(changed.preemptorUid)) delete changed.preemptorUid;
    return changed;
  }

  private event(event: EventVersion): EventVersion {
    const { uid, regarding, relatedUid, reason, message, reporter, firstAt } = event;
    if (uid === regarding.uid) this.shared.set(uid, true);
    const regarded = this.reference(regarding.uid, regarding);
    const scrubbed = this.isScrubbed(uid);
    if (!scrubbed && regarded === regarding.uid) return event;
    const { kind, namespace, name } = regarding;
    return defined({
      ...event,
      uid: scrubbed ? standIn('Event', kind, namespace, name, reason, message, reporter, firstAt) : uid,
      regarding: defined({ ...regarding, uid: regarded }),
      relatedUid: this.isScrubbed(relatedUid) ? undefined : relatedUid,
    });
  }

  private request(request: AuditedRequest): AuditedRequest {
    // A refused request may have carried any uid, such as that of the object it was copied from.
    if (request.code >= 300 && !this.isScrubbed(request.uid)) return request;
    const kind = RECORDED.get(request.resource)?.kind ?? request.resource;
    const uid = this.reference(request.uid, { kind, namespace: request.namespace, name: request.name });
    return uid === request.uid ? request : defined({ ...request, uid });
  }
}
