/** What each folder may import. It may also import whatever those may, and `libs/domain`. */
const LAYERS = {
  'libs/domain': [],
  'libs/kube': [],
  'libs/log': [],
  'libs/ledger': [],
  'libs/db': ['migrations'],
  'libs/eventstore': ['libs/db', 'libs/ledger'],
  'libs/projections': ['libs/eventstore'],
  'libs/queries': ['libs/projections'],
  'libs/evidence': ['libs/projections'],
  'libs/retention': ['libs/projections'],
  'libs/telemetry': [],
  'libs/runtime': ['libs/projections', 'libs/log', 'libs/telemetry'],
  'libs/client': [],
  'libs/text': ['libs/client'],
  'apps/collector': ['libs'],
  'apps/projector': ['libs'],
  'apps/api': ['libs'],
  'apps/guard': ['libs'],
  'apps/web': ['libs/client'],
};

/** The only packages that the pure folders may use. */
const PURE = '^(crypto$|node_modules/zod/)';

/** Packages that only one folder may know about. */
const HOMES = { kafkajs: 'libs/log', pg: 'libs/db', '@electric-sql/pglite': 'libs/db' };

const reach = (folder) => [folder, ...(LAYERS[folder] ?? []).flatMap(reach)];
const forbid = (name, from, to) => ({ name, severity: 'error', from, to });
const OWN_CODE = '^(apps|libs|migrations)/';

export default {
  forbidden: [
    forbid('no-circle', {}, { circular: true }),
    ...Object.keys(LAYERS).map((folder) =>
      forbid(
        `layer of ${folder}`,
        { path: `^${folder}/` },
        { path: OWN_CODE, pathNot: `^(libs/domain|${reach(folder).join('|')})/` },
      ),
    ),
    forbid('pure', { path: '^libs/(domain|ledger)/' }, { pathNot: [OWN_CODE, PURE] }),
    forbid(
      'types only',
      { path: '^libs/(client|telemetry)/' },
      { path: '^libs/domain/', dependencyTypesNot: ['type-only', 'type-import'] },
    ),
    ...Object.entries(HOMES).map(([name, home]) =>
      forbid(`home of ${name}`, { pathNot: `^${home}/` }, { path: `^node_modules/(@types/)?${name}/` }),
    ),
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: 'node_modules' } },
};
