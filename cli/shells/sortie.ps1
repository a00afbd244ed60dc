Register-ArgumentCompleter -Native -CommandName sortie -ScriptBlock {
    param($typed, $command, $cursor)
    $length = $cursor - $command.Extent.StartOffset
    $env:_SORTIE_LINE = $command.Extent.Text.PadRight($length).Substring(0, $length)
    $encoding = [Console]::OutputEncoding
    try {
        [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
        $rows = sortie completion powershell 2>$null
    } finally {
        [Console]::OutputEncoding = $encoding
        Remove-Item Env:_SORTIE_LINE
    }
    foreach ($row in $rows) {
        $word, $about = $row -split "`t", 2
        $text = $word
        if ($word -notmatch '^(-[-\w=]+|[^\W\d][-\w./]*)$') {
            $escaped = [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($word)
            $text = "'$escaped'"
        }
        if (-not $about) { $about = $word }
        [Management.Automation.CompletionResult]::new($text, $word, 'ParameterValue', $about)
    }
}
