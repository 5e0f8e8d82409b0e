# Completion for fish. The program gives the words, or fails where a file's name belongs.
function __gpuprep_offer
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' $HOME/ -- $words[1])
    $program --complete $words[2..-1] "$typed" 2>/dev/null
end

complete --command gpuprep --no-files --arguments '(__gpuprep_offer)'
complete --command gpuprep --force-files --condition 'not __gpuprep_offer >/dev/null'
