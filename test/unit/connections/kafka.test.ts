import type { Admin, ITopicConfig } from 'kafkajs';
import { describe, expect, it } from 'vitest';
import { type KafkaFlags, kafkaOptionsOf } from '../../../apps/cli/kafka-flags.js';
import { readToken } from '../../../libs/log/token.js';
import { prepareTopics } from '../../../libs/log/topics.js';

describe('new topics', () => {
  /** `refusal` gives Kafka's error for a topic, if any. */
  async function made(refusal: (topic: ITopicConfig) => string | false, replicationFactor?: number) {
    const [created, warnings]: [ITopicConfig[], string[]] = [[], []];
    const admin = {
      fetchTopicMetadata: async () => ({ topics: [] }),
      async createTopics({ topics }: { topics: ITopicConfig[] }) {
        const type = refusal(topics[0]!);
        if (type) throw Object.assign(new Error('Topic creation errors'), { errors: [{ type }] });
        created.push(...topics);
      },
    };
    const options = { topic: 't', partitions: 1, retentionSeconds: 1, replicationFactor };
    await prepareTopics(admin as unknown as Admin, { ...options, onWarning: (text) => warnings.push(text) }, 1);
    return { created, warnings };
  }
  const twoBrokers = ({ replicationFactor }: ITopicConfig) => replicationFactor! > 2 && 'INVALID_REPLICATION_FACTOR';

  it('get fewer than three replicas only with a warning, and never fewer than were asked for', async () => {
    const { created, warnings } = await made(twoBrokers);
    expect(created.map(({ replicationFactor }) => replicationFactor)).toEqual([2, 2]);
    expect(warnings).toEqual(Array(2).fill(expect.stringContaining('made with 2 replicas')));
    await expect(made(twoBrokers, 3)).rejects.toThrow();
  });

  it('keep only what they need if a service refuses the rest, and say so', async () => {
    const { created, warnings } = await made(({ configEntries }) => configEntries!.length > 1 && 'INVALID_CONFIG');
    expect(created.map(({ configEntries }) => configEntries![0]!.name)).toEqual(['retention.ms', 'cleanup.policy']);
    expect(warnings).toEqual(Array(2).fill(expect.stringContaining('min.insync.replicas is 2')));
  });
});

describe('a token', () => {
  it('is what a command prints, and a failure gives its words but not the command', async () => {
    expect(await readToken({ command: 'echo a.b.c' })).toBe('a.b.c');
    await expect(readToken({ command: 'echo expired >&2; exit 1 # secret' })).rejects.toThrow(
      /^--kafka-token-command gave no token: expired$/,
    );
    await expect(readToken({ command: 'echo two words' })).rejects.toThrow('one word');
    await expect(readToken({ file: 'missing' })).rejects.toThrow(/--kafka-token-file.*ENOENT/);
  });

  it.each<Partial<KafkaFlags>>([
    { kafkaSaslMechanism: 'oauthbearer' },
    { kafkaTokenFile: 'f' },
    { kafkaSaslMechanism: 'oauthbearer', kafkaTokenFile: 'f', kafkaTokenCommand: 'c' },
    { kafkaSaslMechanism: 'oauthbearer', kafkaTokenFile: 'f', kafkaPassword: 'p' },
  ])('is not taken with %j', (more) => {
    const flags = { kafkaBrokers: ['k:1'], kafkaTopic: 't', kafkaPartitions: 1, kafkaRetention: 86_400, ...more };
    expect(() => kafkaOptionsOf(flags, () => undefined)).toThrow('A token needs');
  });
});
