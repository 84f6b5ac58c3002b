import type { Candidate } from './model.js';
import { isGreater } from './selectors.js';

export interface Taint {
  key: string;
  value: string;
  effect: string;
}

interface Toleration extends Taint {
  /** `=`, `<` or `>`; empty for any value. */
  sign: string;
}

const SPELLING = /^([^=<>:]*)([=<>]?)([^:]*):?([^/]*)/;
const USUAL = ['node.kubernetes.io/not-ready:NoExecute', 'node.kubernetes.io/unreachable:NoExecute'];
/** Kubernetes compares only these: no plus sign, and no leading zero. */
const CANONICAL_INTEGER = /^(?:0|-?[1-9]\d*)$/;

function parse(text: string): Toleration {
  const [, key = '', sign = '', value = '', effect = ''] = SPELLING.exec(text) ?? [];
  return { key, sign, value, effect };
}

/** Reads `key=value:effect`. */
export function parseTaint(text: string): Taint {
  const { key, value, effect } = parse(text);
  return { key, value, effect };
}

function covers({ key, sign, value, effect }: Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  if (sign === '') return true;
  if (sign === '=') return value === taint.value;
  if (!CANONICAL_INTEGER.test(value) || !CANONICAL_INTEGER.test(taint.value)) return false;
  return sign === '>' ? isGreater(taint.value, value) : isGreater(value, taint.value);
}

/** Gives a test of whether a taint keeps this Pod off a node. `PreferNoSchedule` never does. */
export function repels(pod: Pick<Candidate, 'tolerations' | 'usualTolerations'>): (taint: string) => boolean {
  const tolerations = [...(pod.tolerations ?? []), ...(pod.usualTolerations ? USUAL : [])].map(parse);
  const known = new Map<string, boolean>();
  return (text) => {
    let repelled = known.get(text);
    if (repelled === undefined) {
      const taint = parse(text);
      const filters = taint.effect === 'NoSchedule' || taint.effect === 'NoExecute';
      known.set(text, (repelled = filters && !tolerations.some((toleration) => covers(toleration, taint))));
    }
    return repelled;
  };
}
