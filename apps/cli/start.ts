// What `npm start` runs: `serve` if there is anything to serve, else the demo.
import { runProgram } from './program.js';
import { hasUsualCluster } from './serve/cluster.js';
import { print } from './terminal.js';

const DEMO_FLAG = /^--(host|port|allowed-host|auth|log-level)(=|$)/;
const SOURCE_VARIABLE = /^PODTRAIL_(KUBECONFIG|CONTEXT|IN_CLUSTER|NO_WATCH|DATABASE_URL|KAFKA_BROKERS)$/;

const args = process.argv.slice(2);
const configured =
  args.some((arg) => arg.startsWith('-') && !DEMO_FLAG.test(arg)) ||
  Object.keys(process.env).some((name) => SOURCE_VARIABLE.test(name) && process.env[name]) ||
  hasUsualCluster();

if (!configured) print('No cluster is configured (looked at KUBECONFIG and ~/.kube/config).');
await runProgram([configured ? 'serve' : 'demo', ...args]);
