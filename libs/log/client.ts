import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import kafkajs, { type Admin, type Kafka, type SASLOptions } from 'kafkajs';
import pRetry from 'p-retry';
import { messageOf, PodtrailError } from '../domain/errors.js';
import { oauthBearer, type TokenSource } from './token.js';
import { kafkaErrorOf, positionsTopicOf, prepareTopics, type TopicOptions } from './topics.js';

export interface KafkaOptions extends TopicOptions {
  brokers: string[];
  /** PEM text. An empty object trusts the system's authorities. */
  tls?: { ca?: string; cert?: string; key?: string };
  sasl?:
    | { mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512'; username: string; password: string }
    | { mechanism: 'oauthbearer'; token: TokenSource };
  /** Of what is written; gzip by default. */
  compression?: 'gzip' | 'none';
}

export interface KafkaClient {
  kafka: Kafka;
  admin: Admin;
  topic: string;
  positionsTopic: string;
  /** Names the Kafka cluster and the topic. An offset means nothing in another. */
  source: string;
  compression: NonNullable<KafkaOptions['compression']>;
  onWarning: (message: string) => void;
}

const MAX_BATCH_EXPANDED_BYTES = 256 * 2 ** 20;
/** Kafka's brokers give up on one of them after 9 s. */
const AFTER_A_DEAD_BROKER = { retries: 12, factor: 1, minTimeout: 1000, maxRetryTime: 15_000 };

type MetadataProtocol = (version: unknown) => (asked: { topics?: string[] }) => { response: object };

interface Runner {
  running: boolean;
  fetchManager: { stop(): Promise<void> };
  fetch: (this: Runner, nodeId: string) => Promise<unknown[]>;
}

function repairKafkajs(): void {
  const require = createRequire(import.meta.url);
  // Left alone, every connection wakes the process each millisecond for as long as it is idle.
  const queue = require('kafkajs/src/network/requestQueue') as {
    prototype: { pending: unknown[]; scheduleCheckPendingRequests: () => void };
  };
  const schedule = queue.prototype.scheduleCheckPendingRequests;
  queue.prototype.scheduleCheckPendingRequests = function (this: typeof queue.prototype) {
    if (this.pending.length > 0) schedule.call(this);
  };
  // It asks about every topic to learn of the brokers, and would fail on anybody's partition that has no leader.
  const metadata = require('kafkajs/src/protocol/requests/metadata') as { protocol: MetadataProtocol };
  const { protocol } = metadata;
  metadata.protocol = (version) => (asked) => {
    const call = protocol(version)(asked);
    const parse = (answer: unknown): Promise<unknown> => Promise.resolve(answer);
    return asked.topics?.length ? call : { ...call, response: { ...call.response, parse } };
  };
  // A consumer that is stopped while it replaces its fetchers, as after a broker's death, would leave the new ones
  // looping without a pause, and the whole process would answer nothing.
  const runner = require('kafkajs/src/consumer/runner') as { prototype: Runner };
  const { fetch } = runner.prototype;
  runner.prototype.fetch = function (this: Runner, nodeId) {
    if (!this.running) void this.fetchManager.stop();
    return fetch.call(this, nodeId);
  };
  // The lowest level costs a third as much, and observations are so alike that it loses little.
  kafkajs.CompressionCodecs[kafkajs.CompressionTypes.GZIP] = () => ({
    compress: (encoder: { buffer: Buffer }) => promisify(gzip)(encoder.buffer, { level: 1 }),
    decompress: (bytes: Buffer) =>
      promisify(gunzip)(bytes, { maxOutputLength: MAX_BATCH_EXPANDED_BYTES, chunkSize: 256 * 1024 }),
  });
}
repairKafkajs();

/** What to check, by what went wrong. Once a broker has answered, the address and TLS are right. */
function remedyFor(error: unknown, hasAnswered: boolean, topic: string): string {
  const type = kafkaErrorOf(error) ?? '';
  if (!hasAnswered) return 'Check --kafka-brokers, and the TLS and SASL flags';
  if (type.endsWith('AUTHORIZATION_FAILED'))
    return `Allow this user to create or use the topics that begin with ${topic}`;
  if (type === 'INVALID_REPLICATION_FACTOR') return 'Start more brokers, or lower --kafka-replication-factor';
  if (type === 'POLICY_VIOLATION' || type === 'INVALID_CONFIG')
    return `Create the topics ${topic} and ${positionsTopicOf(topic)} yourself, with settings that this service allows`;
  return 'A broker answered, so check that the others are up, and can be reached at the addresses that they advertise';
}

export async function connectKafka(options: KafkaOptions): Promise<KafkaClient> {
  const { brokers, topic, tls, sasl, compression = 'gzip', onWarning } = options;
  const kafka = new kafkajs.Kafka({
    clientId: 'podtrail',
    brokers,
    // Like Kafka's own clients, it trusts an authority that is an intermediate.
    ssl: tls && { ...tls, allowPartialTrustChain: true },
    sasl: sasl?.mechanism === 'oauthbearer' ? oauthBearer(sasl.token) : (sasl as SASLOptions | undefined),
    connectionTimeout: 10_000,
    authenticationTimeout: 20_000,
    // Few retries here: the callers go on for ever, and say what is wrong meanwhile.
    retry: { retries: 4, initialRetryTime: 200, maxRetryTime: 2000 },
    logLevel: kafkajs.logLevel.NOTHING,
  });
  const admin = kafka.admin();
  let hasAnswered = false;
  const prepare = async (): Promise<string> => {
    await admin.connect();
    hasAnswered = true;
    const cluster = await admin.describeCluster();
    await prepareTopics(admin, options, cluster.brokers.length);
    return `${cluster.clusterId}/${topic}`;
  };
  try {
    // For some seconds Kafka still lists a broker that has died, and kafkajs picks one at random.
    const source = await pRetry(prepare, {
      ...AFTER_A_DEAD_BROKER,
      onFailedAttempt: () => admin.disconnect(),
      shouldRetry: ({ error }) => hasAnswered && kafkaErrorOf(error) === undefined,
    });
    return { kafka, admin, topic, positionsTopic: positionsTopicOf(topic), source, compression, onWarning };
  } catch (error) {
    await admin.disconnect();
    const cause = (error as { errors?: unknown[] }).errors?.[0] ?? error;
    throw new PodtrailError(
      'UNAVAILABLE',
      `Cannot use Kafka at ${brokers.join(',')}: ${messageOf(cause)}. ${remedyFor(error, hasAnswered, topic)}.`,
    );
  }
}
