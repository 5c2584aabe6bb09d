*** Settings ***
Documentation       A process that resumes a session writes back what it has read.
Library             sessionspec.Keywords


*** Test Cases ***
A conversation that is resumed day after day has each turn once
    [Tags]    HISTORY-1    since.1.1
    A session "diary" with 1 turn
    The implementation restarts
    "diary" takes a turn
    The implementation restarts
    "diary" takes a turn
    The implementation is killed
    "diary" takes a turn
    The implementation restarts
    "diary" holds its conversation
    The next turn bears that out
