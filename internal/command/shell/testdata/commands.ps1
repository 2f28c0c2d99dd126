# Prints each top-level statement of the scripts in a folder, with the commands that PowerShell finds in it, as JSON lines.
param([string]$Folder)
foreach ($file in Get-ChildItem $Folder -Recurse -Include *.ps1, *.psm1) {
    $errors = $null
    $script = [System.Management.Automation.Language.Parser]::ParseFile($file.FullName, [ref]$null, [ref]$errors)
    if ($errors) { continue }
    foreach ($statement in $script.EndBlock.Statements) {
        $commands = $statement.FindAll({ $args[0] -is [System.Management.Automation.Language.CommandAst] }, $true)
        $names = @($commands | ForEach-Object { $_.GetCommandName() } | Where-Object { $_ })
        @{ text = $statement.Extent.Text; commands = $names } | ConvertTo-Json -Compress
    }
}
