*** Settings ***
Documentation       A fork that points into its parent reads what the parent writes later.
Library             sessionspec.Keywords


*** Test Cases ***
A fork and its parent go separate ways in later processes
    [Tags]    FORK-2    since.1.1
    A session "trunk" with 2 turns
    "trunk" is forked as "idea"
    "idea" takes a turn
    The implementation is killed
    "trunk" takes a turn
    The implementation restarts
    "idea" takes a turn
    "trunk" holds its conversation
    "idea" holds its conversation
    The next turn bears that out
