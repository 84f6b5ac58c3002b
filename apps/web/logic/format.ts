import type { Interval, NodeAt } from '../../../libs/client/api.js';
import { formatDuration } from './time.js';

export const NONE = '–';

const NUMBER = new Intl.NumberFormat('en-US', { maximumFractionDigits: 2 });
const BYTE_UNITS = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi'];

export function formatCount(count: number | null): string {
  return count === null ? NONE : NUMBER.format(count);
}

/** Some is never shown as none. */
export function formatHours(hours: number): string {
  return hours > 0 && hours < 0.005 ? '<0.01' : formatCount(hours);
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatSeconds(seconds: number | null): string {
  return seconds === null ? NONE : formatDuration(seconds);
}

/** Only all and none read as 100% and 0%. */
export function formatShare(share: number | null): string {
  if (share === null) return NONE;
  if (share < 0) return `−${formatShare(-share)}`;
  const inside = share > 0 && share < 1 ? Math.min(Math.max(share, 0.001), 0.999) : share;
  return `${Number((inside * 100).toFixed(1))}%`;
}

export function formatInterval(interval: Interval | null, format: (value: number) => string): string {
  return interval ? `${format(interval.low)} to ${format(interval.high)}` : NONE;
}

/** In Kubernetes' own units. */
export function formatAmount(resource: string, amount: number): string {
  if (resource === 'cpu' && amount > 0 && amount < 1) return `${Math.round(amount * 1000)}m`;
  if (!/^(memory|(ephemeral-)?storage|hugepages-.*)$/.test(resource) || amount < 1024) return formatCount(amount);
  const power = Math.min(Math.floor(Math.log2(amount) / 10), BYTE_UNITS.length - 1);
  return `${Number((amount / 1024 ** power).toFixed(1))}${BYTE_UNITS[power]}`;
}

export function formatResources(resources: Record<string, number>): string {
  const amounts = Object.entries(resources).filter(([, amount]) => amount > 0);
  return amounts.map(([name, amount]) => `${name} ${formatAmount(name, amount)}`).join(', ') || NONE;
}

/** The resources that are GPUs or slices of one, and that the node offers or its Pods hold. */
export function gpusOf({ allocatable, requested }: Pick<NodeAt, 'allocatable' | 'requested'>): string[] {
  const amounts = [...Object.entries(allocatable ?? {}), ...Object.entries(requested)];
  return [...new Set(amounts.filter(([name, amount]) => amount > 0 && /gpu|\/mig-/.test(name)).map(([name]) => name))];
}

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** `WastedPreemption` as "Wasted preemption". */
export function words(name: string): string {
  return capital(name.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`));
}

/** Volcano ends a group's name with a whole uid, of which the start tells it apart. */
export function shortName(name: string): string {
  return name.replace(/(?<=-[\da-f]{8})(-[\da-f]{4}){3}-[\da-f]{12}$/, '…');
}

export function fileName(parts: readonly (string | undefined)[], extension: string): string {
  return `${['podtrail', ...parts.filter(Boolean)].join('-').replace(/[^\w.-]+/g, '_')}.${extension}`;
}
