import { type Command, InvalidArgumentError, Option } from 'commander';
import { listOf, type OneOrMore } from '../../../libs/domain/collections.js';
import type { RouteName } from '../../../libs/client/api.js';
import type { JsonSchema, Parameter } from '../../api/parse.js';
import generated from '../../api/schema/parameters.json' with { type: 'json' };
import { duration, integer, labelKey, list, time } from '../values.js';
import { choice, withNamespace } from './flags.js';

/** Generated from the queries, which would take too long to load at every start. */
const PARAMETERS = generated as Record<RouteName, Parameter[]>;

/** What a flag has in place of that which follows from its parameter. */
interface Overrides {
  flags?: string;
  help?: string;
  parse?: (text: string) => unknown;
}

const COMMON: Record<string, Overrides> = {
  labelSelector: { flags: '-l, --selector <selector>' },
  limit: { help: 'at most this many (default: all)', parse: integer(1, 1e9) },
  poolLabel: { flags: '--pool-label <key>', parse: labelKey },
  since: { help: 'from this time on: 2h, yesterday, 2026-03-01 or "2026-03-01 03:12"' },
};

const kebab = (name: string): string => name.replace(/[A-Z]/g, '-$&').toLowerCase();

/** The placeholder of a flag's value, and its parser. The only numbers that are not whole are seconds. */
function valueOf(name: string, schema: JsonSchema): [string, Overrides['parse']?] {
  if (schema.type === 'boolean') return [''];
  if (schema.type === 'integer') return ['<n>', integer(schema.minimum ?? 0, schema.maximum ?? Infinity)];
  if (schema.type === 'number') return ['<duration>', duration];
  if (schema['x-several']) return valueOf(name, schema.items as JsonSchema);
  if (schema.type === 'array') return ['<list>', list];
  if (schema.format === 'date-time') return ['<time>', time];
  return [schema.enum ? '<choice>' : `<${/(Uid|Id|Selector)$/.exec(name)?.[0].toLowerCase() ?? 'name'}>`];
}

/** A flag that may be repeated and, where no value can hold a comma, takes a list. */
function severalOption(flags: string, description: string, schema: JsonSchema): Option {
  const choices = (schema.items as JsonSchema).enum as string[] | undefined;
  const commas = schema['x-several'] === 'commas';
  const help = `${description} (${commas ? 'repeat it, or use commas' : 'may be repeated'})`;
  const option = choices ? choice(flags, help, choices) : new Option(flags, help);
  const one = option.parseArg ?? ((text: string): string => text);
  return option.argParser((text, before: OneOrMore<string> | undefined) => {
    const given = commas ? text.split(',').map((value) => value.trim()) : [text];
    if (given.includes('')) throw new InvalidArgumentError('A value is empty. Leave the flag out to get all.');
    const values = [...new Set([...listOf(before), ...given.map((value) => one(value, ''))])];
    if (values.length > schema.maxItems!) throw new InvalidArgumentError(`Give at most ${schema.maxItems} values.`);
    return values.length === 1 ? values[0] : values;
  });
}

function optionOf({ name, required, schema }: Parameter, overrides: Overrides): Option {
  const [placeholder, parser] = valueOf(name, schema);
  const sentence = (schema.description ?? '').replace(/^./, (first) => first.toLowerCase()).replace(/\.$/, '');
  const { flags = `--${kebab(name)} ${placeholder}`.trim(), help = sentence, parse = parser } = overrides;
  const description = required ? `${help} (required)` : help;
  if (schema['x-several']) return severalOption(flags, description, schema);
  if (schema.enum) return choice(flags, description, schema.enum as string[]);
  return parse ? new Option(flags, description).argParser(parse) : new Option(flags, description);
}

/** A flag for each parameter of a query. `queryCommand` has `--cluster`, and a command follows the cursor itself. */
export function withFilters(command: Command, query: RouteName, overrides: Record<string, Overrides> = {}): Command {
  for (const parameter of PARAMETERS[query]) {
    const { name } = parameter;
    if (name === 'namespace') withNamespace(command, optionOf(parameter, { flags: '-n, --namespace <name>' }));
    else if (name !== 'cluster' && name !== 'cursor')
      command.addOption(optionOf(parameter, { ...COMMON[name], ...overrides[name] }));
  }
  return command;
}
