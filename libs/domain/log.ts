import type { TooOld } from './horizon.js';
import type { Json, Sighting } from './observation.js';

/** What a collector needs in order to resume one watch. Only the collector reads `value`. */
export interface WatchPosition {
  cluster: string;
  /** The resource and its scope. */
  watch: string;
  value: Json;
}

/** Where observations go: Kafka, or straight into the store. */
export interface ObservationLog {
  /**
   * Resolves once the sightings are durable; the positions are saved only with or after them. If it rejects, any part
   * may have been stored, and the caller sends the whole again. A store says what it left out; Kafka cannot know.
   */
  append(sightings: readonly Sighting[], positions?: readonly WatchPosition[]): Promise<TooOld | void>;
  positions(cluster: string): Promise<WatchPosition[]>;
}
