#compdef gpuprep
# Completion for zsh. The program gives the words, or fails where a file's name belongs.
local lines
local -a offered
if lines=$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null); then
    offered=(${${${(f)lines}%$'\t'}/$'\t'/:})
    _describe gpuprep offered
else
    compset -P 1 '--*='
    _files
fi
