*** Settings ***
Documentation       Recovery from one crash leaves a store that the next crash breaks.
Library             sessionspec.Keywords


*** Test Cases ***
Two crashes in a row lose nothing that was acknowledged
    [Tags]    CRASH-1    since.1.1
    A session "work" with 2 turns
    The implementation is killed in a turn of "work"
    "work" takes a turn
    The implementation is killed in a turn of "work"
    "work" takes a turn
    The implementation restarts
    "work" holds its conversation
    The next turn bears that out
