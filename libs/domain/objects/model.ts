import type { Actor, TimeSource } from '../entry.js';
import { isVersion, typeOfResource, type Version } from '../kinds/index.js';
import type { AuditedRequest, Observation } from '../observation.js';
import type { Instant } from '../time.js';

/** A version of a kind that has no timeline of its own, and is read as a plain history. */
export type PlainObject = Exclude<Version, { type: 'pod' | 'node' | 'group' }>;
export type ObjectType = PlainObject['type'];
export type ObjectOf<Type extends ObjectType> = Extract<PlainObject, { type: Type }>;

export const isObjectType = (type?: string): type is ObjectType =>
  type !== undefined && type !== 'pod' && type !== 'node' && type !== 'group' && type !== 'event';

/** The type of the plain object that this is a version of, or an audited write to. */
export function objectTypeOf(observation: Observation): ObjectType | undefined {
  const type =
    observation.type === 'request'
      ? typeOfResource(observation.resource)
      : isVersion(observation)
        ? observation.type
        : undefined;
  return isObjectType(type) ? type : undefined;
}

export type ObjectRecord = PlainObject | AuditedRequest;

/** One state of an object, which holds from `at` until the next. */
export interface DatedObject<Kept extends PlainObject = PlainObject> {
  /** With `removed`, its last state. */
  object: Kept;
  /** `found` is the first sight of an object whose creation was not seen: before it, it may have been different. */
  change: 'created' | 'found' | 'spec' | 'status' | 'removed';
  /** The fields of `object` that differ from the state before. */
  changed: string[];
  removed: boolean;
  /** Null if the write's own is not on record. */
  rv: string | null;
  at: Instant;
  timeSource: TimeSource;
  /** `at` is only the earliest that it can have been. */
  loose?: true;
  /** This state was deduced: from a write to its scale, a list that lacked it, or another object of its name. */
  inferred?: true;
  /** Who made this change. */
  actor?: Actor;
  observations: string[];
}

/** The states of all the objects that have had one name, oldest first. Their times never decrease. */
export interface ObjectHistory<Kept extends PlainObject = PlainObject> {
  type: Kept['type'];
  /** Empty for a kind that has none. */
  namespace: string;
  name: string;
  versions: DatedObject<Kept>[];
}

export interface HeldObject<Kept extends PlainObject = PlainObject> extends DatedObject<Kept> {
  /** The object existed at the moment asked about, but only this later state is on record. */
  standsIn: boolean;
}
