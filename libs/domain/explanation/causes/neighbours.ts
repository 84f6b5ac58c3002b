// The causes that lie in where other Pods are.
import { groupBy } from '../../collections.js';
import { workloadOf } from '../../pod/summary.js';
import { emptiestDomains } from '../../replay/filters/spread.js';
import type { Candidate, Tenant } from '../../replay/model.js';
import { plural } from '../../text.js';
import { allOf, distinct, domainName, domainsName, domainWord } from '../terms.js';
import { type Finalists, ofAll, shared, type Told } from './finalists.js';

/** Those of another namespace are only counted. */
function podsNamed(tenants: readonly Tenant[], pod: Candidate): string {
  const [own, owner] = [workloadOf(pod), pod.owners?.[0]?.name];
  const nameOf = ({ shape }: Tenant): string => {
    if (shape.namespace !== pod.namespace) return 'another namespace';
    if (shape.workload === null) return 'its namespace';
    if (shape.workload !== own) return shape.workload.replace('/', ' ');
    if (!own.startsWith('Deployment/') || shape.owner === owner) return `its own ${own.split('/')[0]}`;
    return `its own Deployment's other revision, ReplicaSet ${shape.owner}`;
  };
  const groups = [...groupBy(tenants, nameOf)].sort(([, a], [, b]) => b.length - a.length);
  return allOf(groups.map(([name, same]) => `${plural(same.length, 'Pod')} of ${name}`));
}

const tenantsOf = ({ each }: Finalists): Tenant[] =>
  distinct(each.flatMap((obstacles) => obstacles.flatMap(({ tenants = [] }) => tenants)));

export function podAffinity(all: Finalists): Told {
  const { key = '', wanted } = all.obstacle;
  const rule = `it must share a ${domainWord(key) ?? key} with a Pod${wanted ? ` that has ${wanted}` : ''}`;
  const alone = shared(all, (own) => `${own.key} ${own.wanted}`).includes(`${key} ${wanted}`);
  const { who, by } = all;
  return [
    alone
      ? `${rule}, and ${who} had none ${domainWord(key) === 'node' ? by('on it', 'on them') : 'near'}`
      : `${who} did not meet its Pod affinity`,
    { key },
  ];
}

export function podAntiAffinity(all: Finalists): Told {
  const own = all.each.map((obstacles) => obstacles.find(({ theirs }) => !theirs));
  const pods = podsNamed(tenantsOf(all), all.pod);
  const first = own[0];
  if (!first || own.some((each) => !each || each.key !== first.key || each.wanted !== first.wanted))
    return [
      `${all.who} ${all.by('was', 'were')} closed to it by anti-affinity with ${pods}`,
      { key: first?.key ?? null },
    ];
  const rule = `its anti-affinity allows no other Pod${first.wanted ? ` with ${first.wanted}` : ''} on its ${domainWord(first.key) ?? first.key}`;
  return [`${rule}, and ${all.who} ${all.by('was', 'were')} taken by ${pods}`, { key: first.key ?? null }];
}

const MOST_DOMAINS_NAMED = 3;

/** The domain that holds the others back is seldom one that the Pod could reach, so no other part of the cause names it. */
function laggard({ pod, state }: Finalists, key: string): string {
  const { emptiest, all, minDomains } = emptiestDomains(pod, state.nodes, key);
  if (minDomains)
    return `, since minDomains asks for ${minDomains} and there ${all === 1 ? 'was' : 'were'} only ${all}`;
  if (emptiest.length === all || emptiest.length > MOST_DOMAINS_NAMED) return '';
  return `, since ${allOf(emptiest.map((value) => domainName(key, value)))} had fewer of its Pods`;
}

export function spread(all: Finalists): Told {
  const { key = '', maxSkew } = all.obstacle;
  const unlabelled = shared(all, (own) => (own.found === null ? own.key : undefined));
  if (unlabelled[0])
    return [`its spread rule needs the label ${unlabelled[0]}, which ${all.who} lacked`, { key: unlabelled[0] }];
  const keys = ofAll(all, (own) => own.key);
  const rule = keys.length === 1 && maxSkew ? `${domainsName(key)} (maxSkew ${maxSkew})` : allOf(keys.map(domainsName));
  return [`${all.who} would have broken its spread over ${rule}${keys.length === 1 ? laggard(all, key) : ''}`, { key }];
}

export function portTaken(all: Finalists): Told {
  const ports = ofAll(all, (own) => own.port);
  const port = ports.length === 1 ? `host port ${ports[0]}` : `one of its host ports ${allOf(ports)}`;
  return [`${all.who} had ${port} in use, by ${podsNamed(tenantsOf(all), all.pod)}`];
}
