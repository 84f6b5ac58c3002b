// A version that two releases slimmed is on record in two forms, and only the later one has ports and volumes.
import type { PodVersion } from '../observation.js';
import { orderedJson } from '../order.js';

/** Otherwise its `hostPorts` and `volumeClaims` are unknown, and `key` among its tolerations may stand for `key=`. */
export const knowsPortsAndVolumes = ({ edition }: Pick<PodVersion, 'edition'>): boolean => edition !== undefined;

/** `pod`, with what only another form of the same version knows. */
export function withLaterEdition(pod: PodVersion, form: PodVersion): PodVersion {
  if (knowsPortsAndVolumes(pod) || !knowsPortsAndVolumes(form)) return pod;
  const { edition, hostPorts, volumeClaims, tolerations } = form;
  const known = Object.entries({ edition, hostPorts, volumeClaims, tolerations }).filter(([, value]) => value);
  return { ...pod, ...Object.fromEntries(known) };
}

/** Equal for the forms that any two releases made of one object. */
export function acrossEditions({ edition, hostPorts, volumeClaims, tolerations, ...rest }: PodVersion): string {
  return orderedJson([rest, tolerations?.map((each) => each.replace(/=(?=:|$)/, ''))]);
}
