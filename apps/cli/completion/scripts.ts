// Each script only passes the words to `podtrail __complete`, so it holds for any later version.

const bash = `# bash completion for podtrail
_podtrail() {
  local typed=\${COMP_LINE:0:COMP_POINT} words line
  # COMP_WORDS would be split at = and : too.
  read -ra words <<< "$typed"
  [[ $typed == *[[:space:]] ]] && words+=('')
  COMPREPLY=()
  while IFS= read -r line; do
    case $line in
      :0) compopt -o default 2> /dev/null ;;
      :16) compopt -o dirnames 2> /dev/null ;;
      :*) ;;
      *) COMPREPLY+=("\${line%%$'\\t'*}") ;;
    esac
  done < <("\${words[0]/#\\~/$HOME}" __complete "\${words[@]:1}" 2> /dev/null)
}
complete -F _podtrail podtrail
`;

const zsh = `#compdef podtrail
_podtrail() {
  local -a lines
  lines=("\${(@f)$(\${~words[1]} __complete "\${(@)words[2,CURRENT-1]}" "$PREFIX" 2> /dev/null)}")
  local directive=\${lines[-1]}
  lines=("\${(@)\${(@)lines[1,-2]//:/\\\\:}/$'\\t'/:}")
  compset -P 1 '--*='
  case $directive in
    :0) _files ;;
    :16) _files -/ ;;
    *) _describe podtrail lines ;;
  esac
}
if [[ $funcstack[1] == _podtrail ]]; then
  _podtrail
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _podtrail podtrail
fi
`;

const fish = `# fish completion for podtrail
function __podtrail_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l flag (string match -r -- '^--[^=]*=' "$typed")
    set -l value (string replace -r -- '^--[^=]*=' '' "$typed")
    set -l program $words[1]
    set -e words[1]
    for line in ($program __complete $words "$typed" 2> /dev/null)
        switch $line
            case :0
                __fish_complete_path "$value"
            case :16
                __fish_complete_directories "$value"
            case ':*'
            case '*'
                printf '%s\\n' $line
        end
    end | string replace -r -- '^' "$flag"
end
complete -c podtrail -f -a '(__podtrail_complete)'
`;

export const SCRIPTS = { bash, zsh, fish };

export type Shell = keyof typeof SCRIPTS;
