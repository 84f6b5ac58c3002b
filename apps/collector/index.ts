export { Collector } from './collector.js';
export { CollectorModule } from './collector.module.js';
export type { CollectorOptions } from './options.js';
