import type { Resources } from '../../domain/observation.js';
import { parseThousandths } from '../../domain/quantity.js';
import { boundedMap, fields, isRaw, items, type Raw } from './values.js';

/** Thousandths by resource name. Whole numbers add up exactly, which tenths of a core do not. */
type Amounts = Map<string, number>;

/** A quota has the last two. */
const CPU = new Set(['cpu', 'requests.cpu', 'limits.cpu']);

/** A cluster uses the same few quantities over and over. */
const parsed = new Map<string | number, number>();
const MAX_PARSED = 1024;

function thousandths(quantity: unknown): number | undefined {
  if (typeof quantity !== 'string' && typeof quantity !== 'number') return undefined;
  const known = parsed.get(quantity);
  if (known !== undefined) return known;
  const amount = parseThousandths(String(quantity));
  if (parsed.size >= MAX_PARSED) parsed.clear();
  if (amount !== undefined) parsed.set(quantity, amount);
  return amount;
}

function amounts(list: unknown): Amounts {
  const found: Amounts = new Map();
  if (!isRaw(list)) return found;
  for (const name in list) {
    const amount = thousandths(list[name]);
    if (amount !== undefined) found.set(name, amount);
  }
  return found;
}

function add(total: Amounts, more: Amounts): Amounts {
  for (const [name, amount] of more) total.set(name, (total.get(name) ?? 0) + amount);
  return total;
}

function raise(total: Amounts, floor: Amounts): Amounts {
  for (const [name, amount] of floor) total.set(name, Math.max(total.get(name) ?? 0, amount));
  return total;
}

function inUnits(total: Iterable<[string, number]>): Resources | undefined {
  const units: [string, number][] = [];
  for (const [name, amount] of total) units.push([name, CPU.has(name) ? amount / 1000 : Math.ceil(amount / 1000)]);
  return boundedMap(units);
}

/** One quantity, not rounded up to a whole unit: a queue may count parts of a GPU. */
export function exactAmount(quantity: unknown): number | undefined {
  const amount = thousandths(quantity);
  return amount === undefined ? undefined : amount / 1000;
}

export function resources(list: unknown): Resources | undefined {
  return inUnits(amounts(list));
}

/** During a resize a container holds the larger of what it asks for and what it has, unless the node refused it. */
function held(container: Raw, status: Raw | undefined, infeasible: boolean): Amounts {
  const asked = amounts(fields(container.resources).requests);
  if (!status || !isRaw(status.resources)) return asked;
  const granted = raise(amounts(status.resources.requests), amounts(status.allocatedResources));
  return infeasible ? granted : raise(asked, granted);
}

/** Follows `PodRequests` in k8s.io/component-helpers. Mid-resize, 1.37 compares totals, and so may count less. */
export function effectiveRequests(spec: Raw, status: Raw): Resources | undefined {
  const statuses = new Map<unknown, Raw>();
  for (const list of [status.containerStatuses, status.initContainerStatuses]) {
    for (const item of items(list)) statuses.set(fields(item).name, fields(item));
  }
  const infeasible = items(status.conditions).some(
    (item) => fields(item).type === 'PodResizePending' && fields(item).reason === 'Infeasible',
  );
  const requestsOf = (container: Raw): Amounts => held(container, statuses.get(container.name), infeasible);

  const total: Amounts = new Map();
  for (const container of items(spec.containers)) add(total, requestsOf(fields(container)));

  // An init container runs alone, beside the sidecars that started before it.
  const sidecars: Amounts = new Map();
  const peak: Amounts = new Map();
  for (const container of items(spec.initContainers).map(fields)) {
    const own = requestsOf(container);
    if (container.restartPolicy === 'Always') add(sidecars, own);
    else for (const [name, amount] of own) own.set(name, amount + (sidecars.get(name) ?? 0));
    raise(peak, own);
  }
  raise(add(total, sidecars), peak);

  if (isRaw(fields(spec.resources).requests)) {
    for (const [name, amount] of held(spec, status, infeasible)) {
      if (name === 'cpu' || name === 'memory' || name.startsWith('hugepages-')) total.set(name, amount);
    }
  }
  return inUnits([...add(total, amounts(spec.overhead))].filter(([, amount]) => amount > 0));
}
