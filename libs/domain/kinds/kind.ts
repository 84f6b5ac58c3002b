import type { z } from 'zod';
import type { Instant, Timestamp } from '../time.js';

export interface ApiResource {
  /** The API group; empty for the core group. */
  group: string;
  /** Best first. Only one is watched: they serve the same objects. */
  versions: readonly string[];
  plural: string;
  kind: string;
  /** Another API group that serves the same objects, and so may appear in a file. */
  alias?: string;
}

/** As coverage, list snapshots and metrics name it. */
export function resourceName({ plural, group }: Pick<ApiResource, 'plural' | 'group'>): string {
  return group ? `${plural}.${group}` : plural;
}

export interface EventWords {
  /** The kind of the object that it regards. */
  kind: string;
  reason: string;
  reporter: string;
  message: string;
}

/** When something happened, by whose clock. A deadline is no such time. */
export type Times = [controlPlane: (Timestamp | undefined)[], kubelet?: (Timestamp | undefined)[]];

/** All that podtrail knows of a kind of Kubernetes object, but for how to slim it, which is in `libs/kube/kinds`. */
export interface WatchedKind<Schema extends z.ZodType = z.ZodType, Subject extends string = string> {
  /** Gives the observation's type, and checks what arrives from Kafka. */
  schema: Schema;
  /** The kind of subject under which it is filed. Stored keys rest on this, so it never changes. */
  subject: Subject;
  /** What the collector watches, the importer recognises and the chart grants. */
  resources: readonly [ApiResource, ...ApiResource[]];
  namespaced: boolean;
  /**
   * Its loss is always a gap for the answers that ask for its resource. `required`: not ready without it. `optional`: a
   * role may well not grant it, so its loss raises no alarm, and after a refusal it is asked for less often.
   */
  need: 'required' | 'covered' | 'optional';
  /** Each complete list is recorded, which shows what vanished while nobody watched. */
  snapshots: boolean;
  /** A cluster may lack it, so discovery is asked whether, and in which version, it is served. */
  discovered?: true;
  /** Which of several resources a version is from. */
  resourceOf?(version: z.infer<Schema>): ApiResource;
  /** By default, only when it was created. */
  times?(version: z.infer<Schema>, seenAt: Instant): Times;
  /** Which Events about it are kept. */
  keepsEvent?: (event: EventWords) => boolean;
  /** Its Events are filed with those of other owners of the name, not with its versions. */
  eventsAsOwner?: true;
}

export function watchedKind<Schema extends z.ZodType, const Subject extends string>(
  kind: WatchedKind<Schema, Subject>,
): WatchedKind<Schema, Subject> {
  return kind;
}
