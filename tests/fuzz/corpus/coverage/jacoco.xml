<report name="r"><package name="src"><sourcefile name="a"><line nr="3" mi="2" ci="0"/></sourcefile></package></report>
