import { setTimeout as sleep } from 'node:timers/promises';
import { context, propagation } from '@opentelemetry/api';
import { Mutex } from 'async-mutex';
import kafkajs, { type IHeaders, type Message, type Producer, type RecordMetadata } from 'kafkajs';
import type { Written } from '../domain/delivery.js';
import { messageOf, PodtrailError } from '../domain/errors.js';
import type { LogLoss, ObservationLog, WatchPosition } from '../domain/log.js';
import type { Envelope } from '../domain/observation.js';
import type { Instant } from '../domain/time.js';
import { connectKafka, type KafkaClient, type KafkaOptions } from './client.js';
import { encodeMessage, MAX_MESSAGE_BYTES } from './message.js';
import { encodePosition, followRelistRequests, readPositions, relistRequest } from './positions.js';
import { mergeWritten, Numbering, writtenHeader } from './sequence.js';
import { kafkaErrorOf } from './topics.js';

/** An older position only repeats a little, so they are not written with every batch. */
const POSITIONS_EVERY_MS = 1000;
const MESSAGE_OVERHEAD_BYTES = 250;
const FOLLOW_AGAIN_MS = 2000;

/** Even if a whole send goes to one partition and does not shrink, the broker must take it. */
function* sendsOf(messages: readonly (Message & { value: Buffer })[]): Generator<Message[]> {
  let [send, bytes]: [Message[], number] = [[], 0];
  for (const message of messages) {
    if (send.length > 0 && bytes + message.value.length > MAX_MESSAGE_BYTES) {
      yield send;
      [send, bytes] = [[], 0];
    }
    send.push(message);
    bytes += message.value.length + MESSAGE_OVERHEAD_BYTES;
  }
  if (send.length > 0) yield send;
}

const isMark = ({ observation }: Envelope): boolean => observation.type === 'mark';

/** Writes observations to Kafka. A repeat is harmless, since the store keeps each observation once. */
export class KafkaLog implements ObservationLog {
  private producer: Producer | undefined;
  private readonly appending = new Mutex();
  private readonly unsaved = new Map<string, Message>();
  private savedAt = -Infinity;
  private readonly numbering: Numbering;
  /** What the positions that were read rest on. The next mark vouches for that too, so it must name it. */
  private inherited: Written = {};

  /** `now` dates the messages. A broker refuses those from the future, and a hole is measured by them. */
  constructor(
    readonly client: KafkaClient,
    private readonly now: () => number = () => Date.now(),
  ) {
    this.numbering = new Numbering(now);
  }

  /** Connects, and creates the topics if they are missing. */
  static async open(options: KafkaOptions, now?: () => number): Promise<KafkaLog> {
    return new KafkaLog(await connectKafka(options), now);
  }

  append(envelopes: readonly Envelope[], positions: readonly WatchPosition[] = []): Promise<void> {
    const trace: Record<string, string> = {};
    propagation.inject(context.active(), trace);
    const messages = envelopes.filter((envelope) => !isMark(envelope)).map(encodeMessage);
    const marks = envelopes.filter(isMark).map(encodeMessage);
    return this.appending.runExclusive(async () => {
      for (const send of sendsOf(messages)) await this.sendNumbered(send, trace);
      for (const send of sendsOf(marks)) {
        await this.sendNumbered(send, { ...trace, ...this.writtenHeader() });
        this.inherited = {};
      }
      for (const message of positions.map(encodePosition)) this.unsaved.set(message.key, message);
      if (performance.now() - this.savedAt >= POSITIONS_EVERY_MS || marks.length > 0) await this.savePositions();
    });
  }

  async positions(cluster: string): Promise<WatchPosition[]> {
    const { positions, written } = await readPositions(this.client, cluster);
    this.inherited = mergeWritten([this.inherited, written]);
    return positions;
  }

  /** Asks a cluster's collectors for a full list of whatever they last listed before `until`. */
  requestRelist(cluster: string, until: Instant): Promise<void> {
    return this.send(this.client.positionsTopic, [encodePosition(relistRequest(cluster, until))]).then(() => undefined);
  }

  async followLosses(cluster: string, onLoss: (loss: LogLoss) => void, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await followRelistRequests(this.client, cluster, (until) => onLoss({ kind: 'hole', until }), signal);
      } catch (error) {
        this.client.onWarning(`Cannot follow ${this.client.positionsTopic}: ${messageOf(error)}. Trying again.`);
        await sleep(FOLLOW_AGAIN_MS, undefined, { signal }).catch(() => undefined);
      }
    }
  }

  async close(): Promise<void> {
    await this.appending
      .runExclusive(() => this.savePositions())
      .catch((error) => this.client.onWarning(messageOf(error)));
    await this.disconnectProducer();
    await this.client.admin.disconnect();
  }

  /** Leaves the client open. The next write connects again. */
  async disconnectProducer(): Promise<void> {
    const { producer } = this;
    this.producer = undefined;
    await producer?.disconnect().catch(() => undefined);
  }

  private writtenHeader(): IHeaders {
    return writtenHeader(mergeWritten([this.inherited, this.numbering.written()]));
  }

  private async savePositions(): Promise<void> {
    if (this.unsaved.size === 0) return;
    const headers = this.writtenHeader();
    const messages = [...this.unsaved.values()].map((message) => ({ ...message, headers }));
    await this.send(this.client.positionsTopic, messages);
    this.unsaved.clear();
    this.savedAt = performance.now();
  }

  private sendNumbered(messages: readonly Message[], headers: IHeaders): Promise<void> {
    const own = messages.map(({ key, value }) => ({ key, value, headers }));
    return this.numbering.send(own, () => this.send(this.client.topic, own));
  }

  private async send(topic: string, messages: Message[]): Promise<RecordMetadata[]> {
    const timestamp = String(this.now());
    for (const message of messages) message.timestamp = timestamp;
    const isCompressed = this.client.compression === 'gzip';
    try {
      if (!this.producer) {
        this.producer = this.client.kafka.producer({
          allowAutoTopicCreation: false,
          maxInFlightRequests: 1,
          createPartitioner: () => this.numbering.partitioner,
        });
        await this.producer.connect();
      }
      const compression = kafkajs.CompressionTypes[isCompressed ? 'GZIP' : 'None'];
      return await this.producer.send({ topic, messages, acks: -1, compression });
    } catch (error) {
      // A producer that has failed may keep a dead connection or stale leaders.
      await this.disconnectProducer();
      const refusesGzip = isCompressed && /^UNSUPPORTED_(FOR_MESSAGE|COMPRESSION)/.test(kafkaErrorOf(error) ?? '');
      const remedy = refusesGzip ? ' If this service takes no gzip, give --kafka-compression none.' : '';
      const message = `Kafka did not take the batch: ${messageOf(error)}.${remedy}`;
      throw new PodtrailError('UNAVAILABLE', message, { cause: error });
    }
  }
}
