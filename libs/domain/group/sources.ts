import type { EventVersion, GroupVersion, Recorded } from '../observation.js';
import type { GroupSources } from './fold.js';
import { groupId } from './id.js';
import { groupName } from './model.js';
import type { Member } from './member.js';
import type { GroupLink } from './observation.js';
import { type GroupResource, objectKindOf } from './resources.js';

export interface NamedSources extends GroupSources {
  /** The name and kind of its object. */
  objectName: string;
  objectKind: GroupResource;
}

/** The versions of the object behind a link. A gang of a 1.35 Workload sees the Workload as if it held no other. */
function versionsFor(link: GroupLink, versions: readonly Recorded<GroupVersion>[]): Recorded<GroupVersion>[] {
  return versions.flatMap((recorded) => {
    const { gangs, ...version } = recorded.observation;
    if (version.system !== link.system) return [];
    if (link.gang === undefined) return gangs ? [] : [recorded];
    const gang = gangs?.find(({ name }) => name === link.gang);
    return gang ? [{ ...recorded, observation: { ...gang, ...version } }] : [];
  });
}

/**
 * Sorts what is known under one object name in one namespace into groups. There can be several: each system has its
 * own objects, and a 1.35 Workload holds many gangs.
 */
export function sourcesUnder(records: readonly Recorded[], members: readonly Member[]): NamedSources[] {
  const versions = records.filter((each): each is Recorded<GroupVersion> => each.observation.type === 'group');
  const events = records.filter((each): each is Recorded<EventVersion> => each.observation.type === 'event');
  const place = members[0]?.pod ?? versions[0]?.observation;
  if (!place) return [];
  const { cluster, namespace } = place;
  const groups = new Map<string, { link: GroupLink; members: Member[] }>();
  const groupOf = (link: GroupLink): Member[] => {
    const key = `${link.system}/${groupName(link)}`;
    if (!groups.has(key)) groups.set(key, { link, members: [] });
    return groups.get(key)!.members;
  };
  for (const member of members) groupOf(member.link).push(member);
  // A gang that is used through replica keys is a pattern, and no group of its own.
  const replicated = new Set(members.flatMap(({ link }) => (link.replica ? [link.gang] : [])));
  for (const { observation } of versions) {
    const { system, name, gangs } = observation;
    if (!gangs) groupOf({ system, name });
    else for (const gang of gangs) if (!replicated.has(gang.name)) groupOf({ system, name, gang: gang.name });
  }
  return [...groups.values()].map(({ link, members }) => {
    const objectKind = objectKindOf(link.system, link.gang !== undefined);
    const own = versionsFor(link, versions);
    const uids = new Set(own.map(({ observation }) => observation.uid));
    return {
      identity: {
        id: groupId(cluster, namespace, link),
        cluster,
        system: link.system,
        namespace,
        name: groupName(link),
      },
      objectName: link.name,
      objectKind,
      versions: own,
      events: events.filter(
        ({ observation: { regarding } }) =>
          uids.has(regarding.uid ?? '') ||
          (regarding.apiGroup === objectKind.group && regarding.kind === objectKind.kind),
      ),
      members,
    };
  });
}
