import type { Argument, Command, Option } from 'commander';

/** Cobra's, which kubectl expects from a plugin: what the shell should offer besides the listed words. */
const DIRECTIVES = { files: 0, nothing: 4, directories: 16 };

interface Offer {
  words: [word: string, description?: string][];
  also: keyof typeof DIRECTIVES;
}

/** Where the words before the cursor have led. */
interface Place {
  command: Command;
  /** How many of its arguments were given. */
  given: number;
  /** The flag whose value comes next, or may. */
  open?: Option;
  /** Whether it must. */
  needsValue?: boolean;
}

function optionsOf(command: Command): Option[] {
  const inherited = command.parent ? optionsOf(command.parent) : [];
  const own = command.createHelp().visibleOptions(command);
  return [...own, ...inherited.filter(({ long }) => long !== '--version' && !own.some((each) => each.long === long))];
}

const optionNamed = (command: Command, flag: string): Option | undefined =>
  optionsOf(command).find(({ long, short }) => flag === long || flag === short);

function after({ command, given, open, needsValue }: Place, word: string): Place {
  if (needsValue) return { command, given, open: open?.variadic ? open : undefined };
  if (/^-./.test(word)) {
    const option = optionNamed(command, word);
    return option?.required ? { command, given, open: option, needsValue: true } : { command, given };
  }
  // `help NAME` names the same commands.
  if (open || (word === 'help' && command.commands.length > 0)) return { command, given, open };
  const inner = given === 0 && command.commands.find((each) => [each.name(), ...each.aliases()].includes(word));
  return inner ? { command: inner, given } : { command, given: given + 1 };
}

/** Where no choices are declared, the placeholder in the help tells what kind of value it is. */
function valuesOf(placeholder: string, choices: readonly string[] | undefined, typed: string): Offer {
  const offer = (words: readonly string[]): Offer => ({ words: words.map((word) => [word]), also: 'nothing' });
  // A list's earlier items stay.
  if (choices) return offer(choices.map((choice) => typed.slice(0, typed.lastIndexOf(',') + 1) + choice));
  if (placeholder === 'time') return offer(['now', 'today', 'yesterday']);
  if (placeholder === 'zone') return offer(['local', 'UTC', ...Intl.supportedValuesOf('timeZone')]);
  if (placeholder === 'dir') return { words: [], also: 'directories' };
  return /file|path|manifest|polic|bundle/.test(placeholder) ? { words: [], also: 'files' } : offer([]);
}

const valuesOfFlag = (option: Option | undefined, typed: string): Offer =>
  valuesOf(/<([\w-]+)/.exec(option?.flags ?? '')?.[1] ?? '', option?.argChoices, typed);

function offerAt({ command, given, open, needsValue }: Place, typed: string): Offer {
  if (!needsValue && typed.startsWith('-')) {
    const flags = optionsOf(command).map(({ long, short, description }): [string, string] => [
      long ?? short!,
      description,
    ]);
    return { words: flags, also: 'nothing' };
  }
  if (open) return valuesOfFlag(open, typed);
  if (given === 0 && command.commands.length > 0) {
    const commands = command.createHelp().visibleCommands(command);
    return { words: commands.map((each) => [each.name(), each.description()]), also: 'nothing' };
  }
  const last: Argument | undefined = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[given] ?? (last?.variadic ? last : undefined);
  return valuesOf(argument?.name() ?? '', argument?.argChoices, typed);
}

/** A line for each word that could stand for the last of `words`, and one with the directive. */
export function completions(program: Command, words: readonly string[]): string {
  const place = words.slice(0, -1).reduce(after, { command: program, given: 0 });
  const last = words.at(-1) ?? '';
  // Of `--flag=value`, the shell completes the value alone.
  const [, flag, typed = last] = (!place.needsValue && /^(--[^=]+)=(.*)$/s.exec(last)) || [];
  const offer = flag ? valuesOfFlag(optionNamed(place.command, flag), typed) : offerAt(place, typed);
  const lines = offer.words
    .filter(([word]) => word.startsWith(typed))
    .map(([word, description]) => (description ? `${word}\t${description.replace(/\s+/g, ' ')}` : word));
  return [...lines, `:${DIRECTIVES[offer.also]}`].join('\n');
}
