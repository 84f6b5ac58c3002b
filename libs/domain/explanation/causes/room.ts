// The causes that lie in resources.
import { amountOf, freeUnits, unitsOf } from '../../replay/amounts.js';
import type { Obstacle } from '../../replay/model.js';
import { allOf, exactly } from '../terms.js';
import { type Finalists, ofAll, shared, type Told } from './finalists.js';

export function tooLarge(all: Finalists): Told {
  const { who, by, verdicts, each, closest } = all;
  const [resource] = shared(all, (own) => own.resource);
  if (resource === undefined) {
    const asked = ofAll(all, (own) => exactly(own.resource!, own.requested!));
    const message = `it asks for ${allOf(asked)}, and of ${who} none was that large in all of these, even if empty`;
    return [message, { resource: all.obstacle.resource }];
  }
  const sizes = each.map((obstacles) => obstacles.find((own) => own.resource === resource)!);
  const largest = sizes.reduce((best, own) => (own.allocatable! > best.allocatable! ? own : best));
  const node = largest.allocatable ? verdicts[sizes.indexOf(largest)]!.node.name : closest;
  const had = largest.allocatable
    ? `${by(who, `the largest of ${who}, ${node},`)} had only ${exactly(resource, largest.allocatable)} in all`
    : `${who} had none`;
  return [`it asks for ${exactly(resource, largest.requested!)}, and ${had}`, { resource, node }];
}

/** The room that they have free among them, if that is enough for the request and over a quarter of the whole. */
function scatteredRoom({ verdicts, each }: Finalists, resource: string, requested: number): number | undefined {
  let [free, whole] = [0, 0];
  for (const [index, { node }] of verdicts.entries()) {
    const known = each[index]!.find((own) => own.resource === resource)?.free;
    free += Math.max(0, known === undefined ? freeUnits(node, resource) : unitsOf({ [resource]: known }, resource));
    whole += unitsOf(node.allocatable, resource);
  }
  return amountOf(free, resource) >= requested && free > whole / 4 ? amountOf(free, resource) : undefined;
}

export function full(all: Finalists): Told {
  const { who, by, closest, each } = all;
  const shortOn = (resource: string | null): number =>
    each.filter((obstacles) => obstacles.some((own) => own.resource === resource)).length;
  const share = ({ requested = 1, free = 0 }: Obstacle): number => free / requested;
  const short = each[0]!.toSorted((a, b) => shortOn(b.resource) - shortOn(a.resource) || share(a) - share(b));
  const [resource, everywhere] = [short[0]!.resource!, shortOn(short[0]!.resource) === each.length];
  if (resource === 'pods' && everywhere) return [`${who} had no Pod slot left`, { resource }];
  // With Pods that are leaving and Pods that are nominated, a shortfall can be more than the node has.
  const lack = short.every(({ free = 0 }) => free <= 0)
    ? `had no ${short.map((own) => (own.resource === 'pods' ? 'Pod slot' : own.resource)).join(' or ')} free`
    : `was ${allOf(short.map((own) => exactly(own.resource!, own.requested! - own.free!)))} short`;
  const nearest = `the closest, ${closest}, ${lack}`;
  const scattered = resource === 'pods' ? undefined : scatteredRoom(all, resource, short[0]!.requested!);
  if (scattered === undefined) return [by(`${who} ${lack}`, `${who} had no room for it; ${nearest}`), { resource }];
  const needs = everywhere ? `the ${exactly(resource, short[0]!.requested!)}` : 'all';
  const message = `${who} had ${exactly(resource, scattered)} free among them, but none had ${needs} that it needs; ${nearest}`;
  return [message, { kind: 'Fragmented', resource }];
}
