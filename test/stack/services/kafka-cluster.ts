import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { run } from './install.js';
import { installKafka } from './kafka.js';
import { freePort, LOOPBACK, scratchDirectory, startService, type Service } from './process.js';

/** Refuses what Confluent Cloud does, of what podtrail asks for, in topics whose names begin with `hosted`. */
const POLICY = `
public class Hosted implements org.apache.kafka.server.policy.CreateTopicPolicy {
  public void configure(java.util.Map<String, ?> settings) {}
  public void close() {}
  public void validate(RequestMetadata topic) {
    if (topic.topic().startsWith("hosted") && Long.parseLong(topic.configs().getOrDefault("segment.bytes", "52428800")) < 52428800)
      throw new org.apache.kafka.common.errors.PolicyViolationException("segment.bytes is too small");
  }
}`;

/** Three small brokers. The first is the only controller, so it is the one that must stay up. */
export async function startKafkaCluster() {
  const jars = path.join(await installKafka(), '*');
  const scratch = scratchDirectory('kafka-cluster');
  writeFileSync(path.join(scratch.path, 'Hosted.java'), POLICY);
  await run('javac', ['-proc:none', '-cp', jars, 'Hosted.java'], { cwd: scratch.path });
  const java = ['-Xmx256m', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-cp', `${jars}:${scratch.path}`];
  const address = async () => `${LOOPBACK}:${await freePort()}`;
  const [controller, clusterId] = [await address(), randomBytes(16).toString('base64url').replace(/^-/, 'A')];

  async function prepare(id: number) {
    const directory = path.join(scratch.path, String(id));
    const [plain, bearer] = [await address(), await address()];
    const listeners = `PLAINTEXT://${plain},SASL_PLAINTEXT://${bearer}`;
    const properties = {
      'process.roles': id === 1 ? 'broker,controller' : 'broker',
      'node.id': id,
      'controller.quorum.voters': `1@${controller}`,
      'controller.listener.names': 'CONTROLLER',
      listeners: id === 1 ? `${listeners},CONTROLLER://${controller}` : listeners,
      'advertised.listeners': listeners,
      'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT',
      'sasl.enabled.mechanisms': 'OAUTHBEARER',
      // Kafka's default validator, which takes any unsigned JWT that has not run out.
      'listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config':
        'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="kafka";',
      'create.topic.policy.class.name': 'Hosted',
      'log.dirs': 'data',
      'log.cleaner.dedupe.buffer.size': 2 ** 21,
      'auto.create.topics.enable': false,
      'offsets.topic.num.partitions': 3,
      'group.initial.rebalance.delay.ms': 0,
    };
    mkdirSync(directory);
    const lines = Object.entries(properties).map(([name, value]) => `${name}=${value}\n`);
    writeFileSync(path.join(directory, 'server.properties'), lines.join(''));
    const format = ['kafka.tools.StorageTool', 'format', '-c', 'server.properties', '-t', clusterId];
    await run('java', [...java, ...format], { cwd: directory });
    const service: Service = await startService('java', [...java, 'kafka.Kafka', 'server.properties'], {
      directory,
      isReady: () => true,
    });
    return { id, plain, bearer, kill: () => service.stop() };
  }

  const nodes = await Promise.all([1, 2, 3].map(prepare));
  return {
    /** They may not be up yet. `bearer` is the address that takes SASL OAUTHBEARER. */
    nodes,
    stop: () => Promise.all(nodes.map((node) => node.kill())).finally(() => scratch.remove()),
  };
}
