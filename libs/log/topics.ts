import type { Admin, ITopicMetadata } from 'kafkajs';
import { plural } from '../domain/text.js';

export interface TopicOptions {
  /** Watch positions go to a second topic, named with `.positions` added. */
  topic: string;
  /** The next three apply only when a topic is created. */
  partitions: number;
  retentionSeconds: number;
  /** Three by default, or as many brokers as there are. */
  replicationFactor?: number;
  onWarning: (message: string) => void;
}

type Config = Record<string, string | number>;

interface Wanted {
  name: string;
  partitions: number;
  /** Without these the topic would not do its job. */
  needed: Config;
  /** The best first. */
  preferred: Config[];
}

const MIB = 2 ** 20;
const REPLICAS = [3, 2, 1];

export const positionsTopicOf = (topic: string): string => `${topic}.positions`;

/** Kafka's name for an error, however kafkajs has wrapped it. */
export function kafkaErrorOf(error: unknown): string | undefined {
  const { type, cause, errors } = (error ?? {}) as { type?: string; cause?: unknown; errors?: unknown[] };
  const inner = errors?.[0] ?? cause;
  return type ?? (inner === undefined ? undefined : kafkaErrorOf(inner));
}

const wantedTopics = ({ topic, partitions, retentionSeconds }: TopicOptions): Wanted[] => [
  { name: topic, partitions, needed: { 'retention.ms': retentionSeconds * 1000 }, preferred: [{}] },
  {
    name: positionsTopicOf(topic),
    partitions: 1,
    needed: { 'cleanup.policy': 'compact' },
    // The open segment is not compacted, and a collector reads all of it to start. Confluent Cloud takes none under 50 MiB.
    preferred: [{ 'segment.bytes': 4 * MIB }, { 'segment.bytes': 50 * MIB, 'segment.ms': 4 * 3_600_000 }],
  },
];

/** Hosted services allow only some settings, and do not say which. Gives a warning if it had to do without. */
async function createWith(admin: Admin, wanted: Wanted, replicationFactor: number): Promise<string | undefined> {
  const create = (config: Config): Promise<boolean> => {
    const entries = Object.entries({ ...wanted.needed, ...config });
    const configEntries = entries.map(([name, value]) => ({ name, value: String(value) }));
    const topics = [{ topic: wanted.name, numPartitions: wanted.partitions, replicationFactor, configEntries }];
    // Another replica may be creating it too, which is no error. Requests retry until there are leaders.
    return admin.createTopics({ topics, waitForLeaders: false });
  };
  // kafkajs can read nothing but gzip, so a broker must not compress again in its own way.
  const safe = { 'min.insync.replicas': Math.max(1, replicationFactor - 1), 'compression.type': 'producer' };
  for (const config of wanted.preferred) {
    try {
      return void (await create({ ...safe, ...config }));
    } catch (error) {
      if (!['POLICY_VIOLATION', 'INVALID_CONFIG'].includes(kafkaErrorOf(error) ?? '')) throw error;
    }
  }
  await create({});
  return `Kafka refused podtrail's settings for the topic ${wanted.name}, so it has the cluster's own. Check that min.insync.replicas is ${safe['min.insync.replicas']} and compression.type is producer.`;
}

/**
 * The brokers that are up say nothing of those that are down, so it asks for three replicas whatever it sees. Kafka
 * gives them if it has ever had three brokers.
 */
async function create(admin: Admin, wanted: Wanted, { replicationFactor, onWarning }: TopicOptions): Promise<void> {
  for (const replicas of replicationFactor ? [replicationFactor] : REPLICAS) {
    try {
      const warning = await createWith(admin, wanted, replicas);
      if (warning) onWarning(warning);
      if (!replicationFactor && replicas < 3) {
        onWarning(
          `The topic ${wanted.name} was made with ${plural(replicas, 'replica')}, since Kafka knows of only ${plural(replicas, 'broker')}. If more are to come, add replicas with kafka-reassign-partitions.`,
        );
      }
      return;
    } catch (error) {
      if (replicationFactor || replicas === 1 || kafkaErrorOf(error) !== 'INVALID_REPLICATION_FACTOR') throw error;
    }
  }
}

const isUnreplicated = ({ partitions }: ITopicMetadata): boolean =>
  partitions.some(({ replicas }) => replicas.length === 1);

/** Creates those that are missing, and warns of one that a single broker's loss would take away. */
export async function prepareTopics(admin: Admin, options: TopicOptions, brokers: number): Promise<void> {
  // All of them, since to ask for one by name could create it.
  const { topics } = await admin.fetchTopicMetadata();
  for (const wanted of wantedTopics(options)) {
    const existing = topics.find(({ name }) => name === wanted.name);
    if (!existing) await create(admin, wanted, options);
    else if (brokers > 1 && options.replicationFactor !== 1 && isUnreplicated(existing)) {
      options.onWarning(
        `The topic ${wanted.name} has one replica, though Kafka has ${brokers} brokers, so the loss of one can lose observations. Add replicas with kafka-reassign-partitions, or accept it with --kafka-replication-factor 1.`,
      );
    }
  }
}
