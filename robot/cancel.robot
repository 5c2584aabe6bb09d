*** Settings ***
Documentation       A cancel is tidied up in memory, and not in the store.
Library             sessionspec.Keywords


*** Test Cases ***
A user cancels, quits, and comes back
    [Tags]    CANCEL-1    since.1.1
    A session "work" with 2 turns
    A turn of "work" is cancelled in mid-reply
    The implementation restarts
    "work" takes a turn
    The implementation is killed
    "work" holds its conversation
    The next turn bears that out
