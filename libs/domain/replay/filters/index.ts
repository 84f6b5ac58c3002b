import type { Filter } from '../filter.js';
import { cordon } from './cordon.js';
import { declaredFeatures } from './declared-features.js';
import { deviceClaims } from './device-claims.js';
import { hostPorts } from './host-ports.js';
import { nodeAffinity } from './node-affinity.js';
import { nodeName } from './node-name.js';
import { podAffinity } from './pod-affinity.js';
import { podAntiAffinity } from './pod-anti-affinity.js';
import { resources } from './resources.js';
import { spread } from './spread.js';
import { taints } from './taints.js';
import { theirAntiAffinity } from './their-anti-affinity.js';
import { volumeBinding } from './volume-binding.js';
import { volumeLimits } from './volume-limits.js';
import { volumeRestrictions } from './volume-restrictions.js';
import { volumeZone } from './volume-zone.js';

/**
 * In the order of kube-scheduler's default profile. Older releases have the first two the other way round, which
 * changes no count: a scheduler never tries a Pod that names its node.
 */
export const FILTERS: readonly Filter[] = [
  nodeName,
  cordon,
  taints,
  nodeAffinity,
  hostPorts,
  resources,
  volumeRestrictions,
  volumeLimits,
  volumeBinding,
  volumeZone,
  spread,
  podAffinity,
  podAntiAffinity,
  theirAntiAffinity,
  deviceClaims,
  declaredFeatures,
];
