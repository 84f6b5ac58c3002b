import type { V1PodSpec, V1PodStatus } from '@kubernetes/client-node';
import type { PodTemplate } from '../../domain/kinds/workloads.js';
import { MAX_LABELS_BYTES } from '../limits.js';
import { effectiveRequests } from './requests.js';
import { toleration } from './taints.js';
import { boundedList, defined, fields, integer, items, labels, type Raw, rules, text, unless } from './values.js';

/** A claim made from a template gets its name only once it exists; until then the Pod's own name for it stands in. */
export function resourceClaims(spec: Raw<V1PodSpec>, status: Raw<V1PodStatus>): string[] | undefined {
  if (spec.resourceClaims === undefined) return undefined;
  const made = new Map(items(status.resourceClaimStatuses).map((item) => [fields(item).name, fields(item)]));
  return boundedList(spec.resourceClaims, (item) => {
    const { name, resourceClaimName } = fields(item);
    return text(resourceClaimName) ?? text(made.get(name)?.resourceClaimName) ?? text(name);
  });
}

/** An init container's ports count only if it runs for as long as the Pod does. */
export function hostPorts({ containers, initContainers }: Raw<V1PodSpec>): string[] | undefined {
  const sidecars = items(initContainers).filter((container) => fields(container).restartPolicy === 'Always');
  const ports: unknown[] = [];
  for (const container of sidecars.concat(items(containers)))
    for (const port of items(fields(container).ports)) if (fields(port).hostPort !== undefined) ports.push(port);
  return boundedList(ports, (item) => {
    const { hostPort, protocol, hostIP } = fields(item);
    const [port = 0, address] = [integer(hostPort), unless('0.0.0.0', hostIP)];
    return port > 0 ? `${port}/${text(protocol) ?? 'TCP'}${address ? `@${address}` : ''}` : undefined;
  });
}

/** An ephemeral volume's claim is named after its Pod, so without `podName` it is left out. */
export function volumeClaims({ volumes }: Raw<V1PodSpec>, podName?: string): string[] | undefined {
  return boundedList(volumes, (item) => {
    const { name, persistentVolumeClaim, ephemeral } = fields(item);
    if (!ephemeral) return text(fields(persistentVolumeClaim).claimName);
    return podName && text(`${podName}-${text(name) ?? ''}`);
  });
}

/** The API server fills these in for a Pod, but not for a template. */
export function withPodDefaults(spec: Raw<V1PodSpec>): Raw<V1PodSpec> {
  const withDefaults = (item: unknown): Raw => {
    const container = fields(item);
    const { limits, requests } = fields(container.resources);
    const ports = items(container.ports).map(fields);
    return {
      ...container,
      resources: { requests: { ...fields(limits), ...fields(requests) } },
      ports: spec.hostNetwork === true ? ports.map((port) => ({ ...port, hostPort: port.containerPort })) : ports,
    };
  };
  const containers = items(spec.containers).map(withDefaults);
  const initContainers = items(spec.initContainers).map(withDefaults);
  // The Pod's own limit stands in only for what no container asks for.
  const asked = effectiveRequests({ containers, initContainers }, {}) ?? {};
  const { limits, requests } = fields(spec.resources);
  const unasked = Object.entries(fields(limits)).filter(([name]) => !Object.hasOwn(asked, name));
  const resources = { requests: { ...Object.fromEntries(unasked), ...fields(requests) } };
  return { ...spec, containers, initContainers, resources };
}

/** What decides where the Pods of a template may go. */
export function podTemplate(template: unknown): PodTemplate {
  const spec = withPodDefaults(fields<V1PodSpec>(fields(template).spec));
  return defined({
    labels: labels(fields(fields(template).metadata).labels, MAX_LABELS_BYTES),
    scheduler: unless('default-scheduler', spec.schedulerName),
    priorityClass: text(spec.priorityClassName),
    requests: effectiveRequests(spec, {}),
    claims: resourceClaims(spec, {}),
    hostPorts: hostPorts(spec),
    volumeClaims: volumeClaims(spec),
    nodeSelector: labels(spec.nodeSelector),
    affinity: rules(spec.affinity),
    tolerations: boundedList(spec.tolerations, toleration),
    spread: rules(spec.topologySpreadConstraints),
    gates: boundedList(spec.schedulingGates, (gate) => text(fields(gate).name)),
  });
}
