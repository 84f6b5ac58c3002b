// The causes that lie in what the nodes are.
import { freeUnits } from '../../replay/amounts.js';
import { labelOf } from '../../replay/selectors.js';
import { listed } from '../../story/words.js';
import { plural } from '../../text.js';
import { taintKey } from '../steps.js';
import { allOf, distinct, domainName, domainWord, exactly } from '../terms.js';
import { hasAlternatives } from '../traits.js';
import { type Finalists, ofAll, shared, type Told } from './finalists.js';

const MOST_TAINTS = 3;

/** What the nodes have for the label that the obstacle is about. */
function valuesOf({ verdicts }: Finalists, key: string | undefined): string[] {
  return key ? distinct(verdicts.map(({ node }) => labelOf(node.labels, key))).sort() : [];
}

export function noMatchingNode(all: Finalists): Told {
  const { pod, each, closest, obstacle } = all;
  const [wanted] = hasAlternatives(pod) ? [] : shared(all, (own) => own.wanted);
  if (wanted === undefined) {
    const unmet = allOf(distinct(each[0]!.map((own) => own.wanted)));
    const nearest = unmet && `; the closest, ${closest}, did not match ${unmet}`;
    return [`no node matched all that it asks of a node${nearest}`, { key: obstacle.key ?? null }];
  }
  const { key, category } = each[0]!.find((own) => own.wanted === wanted)!;
  if (category === 'NodeName') return [`there was no node ${wanted}`];
  const there = valuesOf(all, key);
  const labelled = key && key !== 'metadata.name';
  const have =
    there.length > 0
      ? `the only ${there.length > 1 ? 'values' : 'value'} of ${key} ${there.length > 1 ? 'were' : 'was'} ${allOf(there)}`
      : `none had the label ${key}`;
  return [`no node matched ${wanted}${labelled ? `; ${have}` : ''}`, { key: key ?? null }];
}

export function volumeUnreachable(all: Finalists): Told {
  const { who, by, obstacle } = all;
  const [claim] = shared(all, (own) => own.claim);
  if (claim === undefined)
    return [`of ${who}, none could reach all of its claims ${allOf(ofAll(all, (own) => own.claim))}`];
  const { key, wanted, tenants } = all.each[0]!.find((own) => own.claim === claim)!;
  if (tenants?.length) return [`its claim ${claim} allows one Pod at a time, and another had it`, { claim }];
  if (!wanted) {
    const { storageClass } = all.state.claims.get(claim) ?? {};
    const why = storageClass ? `, and its StorageClass ${storageClass} makes none` : '';
    return [`${who} had no free volume that suited its claim ${claim}${why}`, { claim }];
  }
  const [there, word] = [valuesOf(all, key), domainWord(key)];
  const value = /^[^ =!]+(?:=| in \()([^,()]+)\)?$/.exec(wanted)?.[1];
  const place = key && value ? domainName(key, value) : wanted;
  const elsewhere = word && word !== 'node' && there.length > 0 ? `in ${allOf(there)}` : 'elsewhere';
  const message = `its claim ${claim} is tied to ${place}, and ${who} ${by('was', 'were')} ${elsewhere}`;
  return [message, { claim, key: obstacle.key ?? null }];
}

/** Devices that it asks for and that nobody was using. The scheduler's message makes it look as if there were none. */
export function idleDevices({ pod, verdicts }: Pick<Finalists, 'pod' | 'verdicts'>): string | undefined {
  const resource = Object.keys(pod.requests ?? {}).find((name) => name.includes('/'));
  const idle = resource ? verdicts.reduce((sum, { node }) => sum + Math.max(0, freeUnits(node, resource)), 0) : 0;
  return idle > 0 ? exactly(resource!, idle) : undefined;
}

export function tainted(all: Finalists): Told {
  const { pod, verdicts, each, who } = all;
  const [common] = shared(all, (own) => own.taint);
  const key = taintKey(common ?? all.obstacle.taint!);
  const placed = (taint: string): string => {
    const nodes = verdicts.filter((_, index) => each[index]!.some((own) => own.taint === taint));
    return `${taint} (${nodes.length === 1 ? nodes[0]!.node.name : plural(nodes.length, 'node')})`;
  };
  const several = ofAll(all, (own) => own.taint);
  const taints = common
    ? `the taint ${common}, which it does not tolerate`
    : `taints that it does not tolerate: ${listed(several.slice(0, MOST_TAINTS).map(placed), several.length).text}`;
  // A toleration with the right key and the wrong value or effect is a common slip.
  const near = pod.tolerations?.find((toleration) => taintKey(toleration) === key);
  const idle = idleDevices(all);
  return [
    `${who} had ${idle ? `${idle} idle, behind ` : ''}${taints}${near ? `; its toleration is for ${near}` : ''}`,
    { key },
  ];
}
