import { type Command, Option } from 'commander';
import { PodtrailError } from '../../libs/domain/errors.js';
import { refuseShortRetention } from '../../libs/domain/retention.js';
import type { KafkaOptions } from '../../libs/log/client.js';
import { readFlagFile } from './options.js';
import { duration, integer, list } from './values.js';

export interface KafkaFlags {
  kafkaBrokers?: string[];
  kafkaTopic: string;
  kafkaPartitions: number;
  kafkaRetention: number;
  allowShortRetention?: boolean;
  kafkaReplicationFactor?: number;
  kafkaTls?: boolean;
  kafkaCa?: string;
  kafkaCert?: string;
  kafkaKey?: string;
  kafkaSaslMechanism?: NonNullable<KafkaOptions['sasl']>['mechanism'];
  kafkaUsername?: string;
  kafkaPassword?: string;
  kafkaTokenFile?: string;
  kafkaTokenCommand?: string;
  kafkaCompression?: KafkaOptions['compression'];
}

export function withKafkaFlags(command: Command): Command {
  return command
    .optionsGroup('Kafka:')
    .option('--kafka-brokers <list>', 'HOST:PORT,...; observations then go through Kafka', list)
    .option('--kafka-topic <name>', 'the topic of observations', 'podtrail.observations')
    .option('--kafka-partitions <n>', 'for a topic that has to be created', integer(1, 1000), 6)
    .addOption(new Option('--kafka-retention <duration>', 'likewise').argParser(duration).default(duration('7d'), '7d'))
    .option('--kafka-replication-factor <n>', 'likewise (default: 3, or as many brokers as there are)', integer(1, 100))
    .addOption(
      new Option('--kafka-compression <codec>', 'of what is written').choices(['gzip', 'none']).default('gzip'),
    )
    .option('--kafka-tls', 'connect with TLS')
    .option('--kafka-ca <file>', "the brokers' certificate authority; implies --kafka-tls")
    .option('--kafka-cert <file>', 'a client certificate; implies --kafka-tls')
    .option('--kafka-key <file>', "that certificate's key")
    .addOption(
      new Option('--kafka-sasl-mechanism <name>', 'sign in with SASL').choices([
        'plain',
        'scram-sha-256',
        'scram-sha-512',
        'oauthbearer',
      ]),
    )
    .option('--kafka-username <name>', 'for SASL')
    .option('--kafka-password <password>', 'for SASL; others can read a command line, so prefer the variable')
    .option('--kafka-token-file <file>', 'for oauthbearer: a token, read again for each sign-in')
    .option('--kafka-token-command <command>', 'or a shell command that prints one');
}

function saslOf(flags: KafkaFlags): KafkaOptions['sasl'] {
  const { kafkaSaslMechanism: mechanism, kafkaUsername: username, kafkaPassword: password } = flags;
  const { kafkaTokenFile: file, kafkaTokenCommand: command } = flags;
  if (mechanism === 'oauthbearer' || file || command) {
    const [token, second] = [...(file ? [{ file }] : []), ...(command ? [{ command }] : [])];
    if (mechanism === 'oauthbearer' && token && !second && !username && !password) return { mechanism, token };
    throw new PodtrailError(
      'BAD_INPUT',
      'A token needs --kafka-sasl-mechanism oauthbearer and one of --kafka-token-file and --kafka-token-command, with no --kafka-username or --kafka-password.',
    );
  }
  if (mechanism && username && password) return { mechanism, username, password };
  if (!(mechanism ?? username ?? password)) return undefined;
  throw new PodtrailError(
    'BAD_INPUT',
    'SASL needs all of --kafka-sasl-mechanism, --kafka-username and --kafka-password.',
  );
}

export function kafkaOptionsOf(flags: KafkaFlags, onWarning: (message: string) => void): KafkaOptions | undefined {
  const { kafkaBrokers: brokers } = flags;
  if (!brokers) return undefined;
  if (brokers.length === 0 || !brokers.every((broker) => /^[^/]+:\d{1,5}$/.test(broker))) {
    throw new PodtrailError('BAD_INPUT', '--kafka-brokers takes HOST:PORT, separated by commas, with no scheme.');
  }
  if (!flags.allowShortRetention)
    refuseShortRetention('--kafka-retention', flags.kafkaRetention, '--allow-short-retention');
  const sasl = saslOf(flags);
  if (!flags.kafkaCert !== !flags.kafkaKey)
    throw new PodtrailError('BAD_INPUT', 'Give --kafka-cert and --kafka-key together.');
  const pem = (flag: string, file?: string): string | undefined => file && readFlagFile(flag, file);
  const tls = {
    ca: pem('--kafka-ca', flags.kafkaCa),
    cert: pem('--kafka-cert', flags.kafkaCert),
    key: pem('--kafka-key', flags.kafkaKey),
  };
  return {
    brokers,
    topic: flags.kafkaTopic,
    partitions: flags.kafkaPartitions,
    retentionSeconds: Math.ceil(flags.kafkaRetention),
    replicationFactor: flags.kafkaReplicationFactor,
    tls: flags.kafkaTls || tls.ca || tls.cert ? tls : undefined,
    sasl,
    compression: flags.kafkaCompression,
    onWarning,
  };
}
