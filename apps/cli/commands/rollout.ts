import type { Command } from 'commander';
import { PROBE_IMAGE } from '../../../libs/domain/rollout/probe.js';
import type { FeaturesFlags, GateFlags } from '../rollout/gate.js';
import type { ProbeFlags } from '../rollout/probe.js';
import { duration, featureName, integer, labelKey, labelValue, list, objectName, time } from '../values.js';
import { withOutput, withPoolLabel, withSourceFlags } from './flags.js';

const gate = () => import('../rollout/gate.js');

const count = integer(0, 1e9);

function poolCommand(program: Command, name: string, description: string, formats?: string[]): Command {
  return withPoolLabel(withOutput(withSourceFlags(program.command(name).description(description)), formats));
}

export function rolloutCommands(program: Command): void {
  poolCommand(program, 'features', 'list the node features and pools on record').action(async (flags: FeaturesFlags) =>
    (await gate()).runFeatures(flags),
  );

  poolCommand(program, 'gate', "say whether a node feature's rollout may go on, or back")
    .option('--feature <name>', 'as nodes declare it (required)', featureName)
    .option('--pool <name>', 'only this pool')
    .option('--rollback', 'ask whether the feature may be taken away again')
    .option('--since <time>', 'count binds, rejections, findings and latency from here', time)
    .option('--baseline-since <time>', 'the start of the window that latency is compared with', time)
    .option('--baseline-until <time>', 'the end of that window', time)
    .option('--max-missing <n>', 'nodes that may lack the feature (default: 0)', count)
    .option('--max-stale <n>', 'nodes whose report may be stale (default: 0)', count)
    .option('--min-bound <n>', 'dependent Pods that must have been bound (default: 1)', count)
    .option('--max-rejections <n>', 'dependent Pods that may be waiting because nodes lack a feature', count)
    .option('--max-update-rejections <n>', 'updates that may have been refused for lack of it', count)
    .option('--max-findings <n>', 'findings about declarations that may stand', count)
    .option('--max-latency-increase <duration>', 'how far the 95th percentile of waits may rise', duration)
    .option('--ignore-gates <list>', 'gates that may differ, and addresses that no longer count', list)
    .addHelpText('after', '\nExit codes: 0 go, 1 stop, 3 not enough evidence.')
    .action(async (flags: GateFlags) => (await gate()).runGate(flags));

  poolCommand(program, 'probe', 'print a Pod that needs a feature, for kubectl apply', ['yaml', 'json'])
    .option('--feature <name>', 'as nodes declare it (required)', featureName)
    .option('--pool <name>', 'the pool that it must run in (required)', labelValue)
    .option('--scheduler <name>', 'make it a conformance probe for this scheduler', objectName)
    .option('-n, --namespace <name>', "default: kubectl's", objectName)
    .option('--tolerate <keys>', "the keys of the pool's taints", (text, before?: string[]) =>
      list(text, before).map(labelKey),
    )
    .option('--image <name>', `default: ${PROBE_IMAGE}`)
    .action(async (flags: ProbeFlags) => (await import('../rollout/probe.js')).runProbe(flags));
}
