import { record } from './1798180000000-record.js';
import { timelines } from './1798180001000-timelines.js';
import { nodes } from './1798180002000-nodes.js';
import { groups } from './1798180003000-groups.js';
import { ledger } from './1798180004000-ledger.js';
import { log } from './1798180005000-log.js';
import { access } from './1798180006000-access.js';
import { dictionary } from './1798300000000-dictionary.js';
import { forgetting } from './1798300001000-forgetting.js';
import { pending } from './1798400001000-pending.js';
import { losses } from './1798400002000-losses.js';
import { nodeSightings } from './1798400004000-node-sightings.js';
import { unknownWaits } from './1798400006000-unknown-waits.js';
import { removals } from './1798400009000-removals.js';
import { nodeWrites } from './1798400010000-node-writes.js';
import { groupMarks } from './1798400011000-group-marks.js';
import { storedResults } from './1798400012000-stored-results.js';
import { objects } from './1798500001000-objects.js';
import { tenancies } from './1798500002000-tenancies.js';
import { nodeSpans } from './1798500002001-node-spans.js';
import { diagnoses } from './1798500003000-diagnoses.js';
import { workloads } from './1798500004000-workloads.js';
import { overstays } from './1798500005000-overstays.js';
import { groupCourses } from './1798600001000-group-courses.js';
import { groupSources } from './1798600001001-group-sources.js';
import { queueTurns } from './1798600001002-queue-turns.js';
import { policyBases } from './1798700003000-policy-bases.js';
import { nodeChanges } from './1798700004000-node-changes.js';
import { feedTypes } from './1798800001000-feed-types.js';
import { notices } from './1798800002000-notices.js';
import { rulesFence } from './1798800005000-rules-fence.js';
import { unfinishedErasures } from './1798800006000-unfinished-erasures.js';

export const MIGRATIONS = [
  record,
  timelines,
  nodes,
  groups,
  ledger,
  log,
  access,
  dictionary,
  forgetting,
  pending,
  losses,
  nodeSightings,
  unknownWaits,
  removals,
  nodeWrites,
  groupMarks,
  storedResults,
  objects,
  tenancies,
  nodeSpans,
  diagnoses,
  workloads,
  overstays,
  groupCourses,
  groupSources,
  queueTurns,
  policyBases,
  nodeChanges,
  feedTypes,
  notices,
  rulesFence,
  unfinishedErasures,
];
