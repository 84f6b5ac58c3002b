/** The fields that lead from one answer to another, which only GraphQL has. */

/** A type that has one of these uid fields also gets the Pod itself, under the name beside it. */
export const POD_LINKS = { podUid: 'pod', preemptorUid: 'preemptor', displacedByUid: 'displacedBy' };

/** In a Pod's own timeline an entry has no `podUid`, and gets `pod` all the same. */
export const OWN_ENTRY = 'Entry';

/** The types that are a Pod, and so have its nested fields. */
export const POD_TYPES = ['Pod', 'PodRecord'];

const POD_FIELDS = `
  "The first page of its timeline."
  timeline(limit: Int): PodTimeline
  "Why it had no node, with the first page of the nodes."
  explanation(at: String, limit: Int): Explanation
  findings: [Finding!]!
  memberOf: [Group!]!
  "The Pods that it preempted, as far as the caller may see them."
  victims: [Pod!]!`;

/** By the name of the type that gets them. */
export const NESTED_FIELDS: Record<string, string> = {
  ...Object.fromEntries(POD_TYPES.map((type) => [type, POD_FIELDS])),
  Finding: '"Null if it concerns no group, or the caller may not see it." group: Group',
};
